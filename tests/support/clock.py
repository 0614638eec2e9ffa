from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import time_machine


class Clock:
    """Moves the wall clock of this process, for the product and the sandbox alike."""

    def __init__(self, traveller):
        self.move_to = traveller.move_to
        self._shift = traveller.shift

    def advance(self, **amount):
        self._shift(timedelta(**amount))


@contextmanager
def travelling(start=None):
    with time_machine.travel(start or datetime.now(UTC)) as traveller:
        yield Clock(traveller)
