"""Work on a file needs a core and much memory, so a process opens one picture and converts one video at a time.

Pictures take seconds and videos minutes, so each has a line of its own. Wait in one only with no database connection.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

PICTURES, VIDEOS = threading.Lock(), threading.Lock()
_LONGEST_WAIT_SECONDS = 120


@contextmanager
def turn_among(line: threading.Lock) -> Iterator[None]:
    """One that has waited too long goes ahead beside the other."""
    has_turn = line.acquire(timeout=_LONGEST_WAIT_SECONDS)
    try:
        yield
    finally:
        if has_turn:
            line.release()
