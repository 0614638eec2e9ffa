"""Keeping the parts running."""

import logging
import signal
import time
from collections.abc import Callable, Mapping

from django.conf import settings

from contentbot.serving.child import Child, Work

logger = logging.getLogger(__name__)

LOOK_SECONDS = 0.5
LOOK_WHILE_STOPPING_SECONDS = 0.05
FIRST_BACKOFF_SECONDS = 0.5
LONGEST_BACKOFF_SECONDS = 30.0
# A part that ran this long before it failed is not failing over and over.
STEADY_SECONDS = 300


class Part:
    def __init__(self, name: str, work: Work) -> None:
        self.name = name
        self.child: Child | None = None
        self._work = work
        self._start_at = 0.0
        self._backoff = FIRST_BACKOFF_SECONDS

    def keep_running(self) -> None:
        if self.child is None:
            if time.monotonic() >= self._start_at:
                self.child = Child(self.name, self._work)
        elif self.child.exit_code is not None:
            self._restart_later(self.child, f"exited with code {self.child.exit_code}")
        elif self.child.pulse.is_stale:
            self._restart_later(self.child, f"has had no heartbeat for {settings.STALE_AFTER_SECONDS:g} s")

    def _restart_later(self, child: Child, why: str) -> None:
        if time.monotonic() - child.started_at > STEADY_SECONDS:
            self._backoff = FIRST_BACKOFF_SECONDS
        logger.error("part=%s %s; restarting in %g s", self.name, why, self._backoff)
        child.kill()
        self.child = None
        self._start_at = time.monotonic() + self._backoff
        self._backoff = min(self._backoff * 2, LONGEST_BACKOFF_SECONDS)


class Supervisor:
    def __init__(self, work: Mapping[str, Work]) -> None:
        self._parts = [Part(name, each) for name, each in work.items()]
        self._signals = 0

    def run(self, *, on_started: Callable[[], None]) -> None:
        """Until SIGTERM or Ctrl-C. Work that has begun then gets STOP_SECONDS, or until a second signal."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._count_signal)
        try:
            self._look()
            on_started()
            while not self._signals:
                self._look()
                time.sleep(LOOK_SECONDS)
        finally:
            self._stop()

    def _count_signal(self, *_: object) -> None:
        self._signals += 1

    def _look(self) -> None:
        for part in self._parts:
            part.keep_running()

    def _stop(self) -> None:
        logger.info("Stopping once the work in hand is done. Ctrl-C again stops at once.")
        children = {part.name: part.child for part in self._parts if part.child}
        for child in children.values():
            child.ask_to_stop()
        give_up_at = time.monotonic() + settings.STOP_SECONDS
        while any(child.exit_code is None for child in children.values()):
            if self._signals > 1 or time.monotonic() > give_up_at:
                break
            time.sleep(LOOK_WHILE_STOPPING_SECONDS)
        for name, child in children.items():
            if child.exit_code != 0:
                logger.warning("part=%s was stopped before it had finished", name)
            child.kill()
