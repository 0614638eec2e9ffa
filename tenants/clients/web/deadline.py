import time
from collections.abc import Iterator
from contextlib import contextmanager

from tenants.clients.errors import Reason, TryLater
from tenants.clients.web.http import waiting


class Deadline:
    """How long a job has left. Its clients shorten their timeouts to fit."""

    def __init__(self, seconds: float) -> None:
        self._ends = time.monotonic() + seconds

    @property
    def remaining(self) -> float:
        return max(0.0, self._ends - time.monotonic())

    def check(self) -> None:
        self.limit(0)

    def limit(self, seconds: float) -> float:
        remaining = self.remaining
        if not remaining:
            raise TryLater("Time ran out; the rest is left for next time.", Reason.OUT_OF_TIME)
        return min(seconds, remaining)

    def sleep(self, seconds: float) -> None:
        with waiting():
            time.sleep(self.limit(seconds))

    @contextmanager
    def narrowed(self, seconds: float) -> Iterator[None]:
        ends = self._ends
        self._ends = min(ends, time.monotonic() + seconds)
        try:
            yield
        finally:
            self._ends = ends
