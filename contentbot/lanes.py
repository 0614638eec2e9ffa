"""Threads for one kind of work, so that no kind waits behind another."""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Generic, TypeVar

from tenants.runtime import db_pool

logger = logging.getLogger(__name__)

Key = TypeVar("Key", bound=Hashable)

REST_AFTER_CRASH_SECONDS = 2


class Lane(Generic[Key]):
    """Runs `work(key)`, never twice at once for one key.

    With `in_turns`, work that returns something true goes to the back of the line for another turn.
    Work that `is_urgent` gets a database connection ahead of other lanes'.
    """

    def __init__(
        self, name: str, *, work: Callable[[Key], object], threads: int, in_turns: bool = False, is_urgent: bool = False
    ) -> None:
        self._in_turns = in_turns
        self._is_urgent = is_urgent
        self._name = name
        self.work = work
        self.threads = threads
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix=name)
        self._lock = threading.Lock()
        self._must_repeat: dict[Key, bool] = {}

    def __contains__(self, key: Key) -> bool:
        return key in self._must_repeat

    @property
    def is_behind(self) -> bool:
        return len(self._must_repeat) > self.threads

    def submit(self, key: Key) -> None:
        """For new work: if the key is being worked on, it gets another turn afterwards."""
        with self._lock:
            is_running = self._must_repeat[key] = key in self._must_repeat
        if not is_running:
            self._line_up(key)

    def top_up(self, find: Callable[[], Iterable[Key]]) -> None:
        """For work found by looking, which is not worth a query while there is a long line."""
        if len(self._must_repeat) < self.threads * 10:
            for key in find():
                if key not in self._must_repeat:
                    self.submit(key)

    def stop(self, *, wait: bool) -> None:
        self._pool.shutdown(wait=wait, cancel_futures=True)

    def _line_up(self, key: Key) -> None:
        # A lane that has stopped refuses it. The work is stored, and will be found again.
        with suppress(RuntimeError):
            self._pool.submit(self._run, key)

    def _run(self, key: Key) -> None:
        has_more = False
        try:
            with db_pool.database(is_urgent=self._is_urgent):
                has_more = bool(self.work(key)) and self._in_turns
        except Exception:
            logger.exception("%s crashed on %s", self._name, key)
            time.sleep(REST_AFTER_CRASH_SECONDS)
        with self._lock:
            if not self._must_repeat.pop(key) and not has_more:
                return
            self._must_repeat[key] = False
        self._line_up(key)
