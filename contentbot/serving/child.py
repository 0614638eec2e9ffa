"""One run of a part: a forked process that leads a process group, so that all it starts can be ended with it."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import ClassVar, Protocol

from django.conf import settings
from django.db import connections

from contentbot.serving.pulse import Pulse

logger = logging.getLogger(__name__)

Work = Callable[[threading.Event, Pulse], None]


class Closeable(Protocol):
    def close(self) -> None: ...


class Child:
    """It runs until its lifeline, a pipe, is closed: by `ask_to_stop`, or by the kernel if the supervisor dies."""

    _lifelines: ClassVar[list[Closeable]] = []

    def __init__(self, name: str, work: Work) -> None:
        self.pulse = Pulse(name)
        self.started_at = time.monotonic()
        self._name = name
        self._work = work
        far_end, self._lifeline = multiprocessing.Pipe(duplex=False)
        self._lifelines.append(self._lifeline)
        self._process = multiprocessing.get_context("fork").Process(target=self._run, args=[far_end.poll], name=name)
        connections.close_all()
        self._process.start()
        far_end.close()
        logger.info("part=%s started pid=%s", name, self._process.pid)

    @property
    def exit_code(self) -> int | None:
        return self._process.exitcode

    def ask_to_stop(self) -> None:
        self._lifeline.close()

    def kill(self) -> None:
        """Also for a child that has exited, which may have left processes behind."""
        assert self._process.pid
        self._process.kill()
        # For a group with nobody alive in it, macOS gives the second error.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.join()
        self._lifeline.close()
        self._lifelines.remove(self._lifeline)

    def _run(self, await_closing: Callable[[None], object]) -> None:
        # Ctrl-C now reaches only the supervisor.
        os.setpgid(0, 0)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        # A background group that touched the terminal, as ffmpeg does, would be suspended.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for inherited in self._lifelines:
            inherited.close()
        stopping = threading.Event()

        def stop_when_cut_off() -> None:
            await_closing(None)
            stopping.set()
            time.sleep(settings.STOP_SECONDS)
            os.killpg(0, signal.SIGKILL)

        threading.Thread(target=stop_when_cut_off, name="lifeline", daemon=True).start()
        try:
            self._work(stopping, self.pulse)
        except Exception:
            logger.exception("part=%s crashed", self._name)
            sys.exit(1)
        self.pulse.withdraw()
