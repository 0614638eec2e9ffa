"""Slow requests take turns, since the server has few threads and all users share them."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from tenants.errors import InvalidInput


class Busy(InvalidInput):
    pass


class Turns:
    """Nobody waits for a turn, which would hold a thread too."""

    def __init__(self, *, in_all: int, each: int) -> None:
        self._in_all, self._each = in_all, each
        self._taken: Counter[int] = Counter()
        self._lock = threading.Lock()

    @contextmanager
    def take(self, chat_id: int) -> Iterator[None]:
        with self._lock:
            if self._taken.total() >= self._in_all or self._taken[chat_id] >= self._each:
                raise Busy("The server is busy. Try again in a moment.")
            self._taken[chat_id] += 1
        try:
            yield
        finally:
            with self._lock:
                self._taken -= Counter([chat_id])
