"""Many threads, few database connections: a thread holds one only while it is not waiting on the network.

Django's own pool cannot be used. django-q connects before it forks, so its workers would share the pool's sockets, and
one job could be handed another's rows. That pool is also for PostgreSQL only, and a thread keeps what it took from it
through every wait.

Cycles, the bot's work and interactive jobs all run inside `database`, which refuses a network call in a transaction.
"""

import heapq
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from queue import SimpleQueue

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from tenants.clients.web.http import while_waiting

# A connection that has sat idle this long is tested before use, in case the server restarted.
TRUSTED_IDLE_SECONDS = 1.0
# How far ahead of its arrival a thread stands in line. Both have an end, so that nobody waits for ever.
BEGUN_AHEAD_SECONDS = 2.0
URGENT_AHEAD_SECONDS = 10.0

# With the time since when it has been idle.
Free = tuple[BaseDatabaseWrapper, float]


class _Pool:
    """A connection that is given back goes straight to the first in line, so that nobody can push in."""

    def __init__(self) -> None:
        self.start_afresh()

    def start_afresh(self) -> None:
        self.free: list[Free] = []
        self._made = 0
        self._lock = threading.Lock()
        self._line: list[tuple[float, int, SimpleQueue[Free]]] = []
        self._arrivals = count()

    def take(self, place: float) -> Free:
        with self._lock:
            if self.free:
                return self.free.pop()
            if self._made < settings.DATABASE_CONNECTIONS:
                self._made += 1
                wrapper = connections.create_connection(DEFAULT_DB_ALIAS)
                wrapper.inc_thread_sharing()
                return wrapper, 0.0
            hand: SimpleQueue[Free] = SimpleQueue()
            heapq.heappush(self._line, (place, next(self._arrivals), hand))
        return hand.get()

    def put(self, free: Free) -> None:
        with self._lock:
            if self._line:
                *_, hand = heapq.heappop(self._line)
                hand.put(free)
            else:
                self.free.append(free)


_pool = _Pool()
os.register_at_fork(after_in_child=_pool.start_afresh)


@contextmanager
def database(*, is_urgent: bool = False) -> Iterator[None]:
    """Wrap the whole of a worker thread's task in this.

    When connections are short, a task that someone is waiting for goes first. Then the one that began earliest does.
    """
    began = time.monotonic()
    _take(began, is_urgent)
    previous = while_waiting.set(partial(_stepped_out, began, is_urgent))
    try:
        yield
    finally:
        while_waiting.reset(previous)
        _give_back()


def close_idle() -> None:
    for wrapper, _ in list(_pool.free):
        wrapper.close()


@contextmanager
def _stepped_out(began: float, is_urgent: bool) -> Iterator[None]:
    if connections[DEFAULT_DB_ALIAS].in_atomic_block:
        raise RuntimeError("A transaction must not stay open across a network call.")
    _give_back()
    try:
        yield
    finally:
        _take(began, is_urgent)


def _take(began: float, is_urgent: bool) -> None:
    now = time.monotonic()
    place = now - URGENT_AHEAD_SECONDS if is_urgent else max(began, now - BEGUN_AHEAD_SECONDS)
    wrapper, idle_since = _pool.take(place)
    if wrapper.errors_occurred or time.monotonic() - idle_since > TRUSTED_IDLE_SECONDS:
        wrapper.close_if_unusable_or_obsolete()
    connections[DEFAULT_DB_ALIAS] = wrapper


def _give_back() -> None:
    wrapper = connections[DEFAULT_DB_ALIAS]
    del connections[DEFAULT_DB_ALIAS]
    _pool.put((wrapper, time.monotonic()))
