"""Work on a file needs a core and much memory, so by default a process takes one picture and one video at a time.

Pictures take seconds and videos minutes, so each has a line of its own. Wait in one only with no database connection.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

PICTURES, VIDEOS = threading.Semaphore(), threading.Semaphore()
_LONGEST_WAIT_SECONDS = 120


def allow_at_once(conversions: int) -> None:
    """Call this once, as a process starts."""
    for line in (PICTURES, VIDEOS) * (conversions - 1):
        line.release()


@contextmanager
def turn_among(line: threading.Semaphore) -> Iterator[None]:
    """One that has waited too long goes ahead beside the other."""
    has_turn = line.acquire(timeout=_LONGEST_WAIT_SECONDS)
    try:
        yield
    finally:
        if has_turn:
            line.release()
