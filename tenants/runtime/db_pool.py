"""Many threads, few database connections: a thread holds one only while it is not waiting on the network.

Django's own pool cannot be used. django-q connects before it forks, so its workers would share the pool's sockets, and
one job could be handed another's rows. That pool is also for PostgreSQL only, and a thread keeps what it took from it
through every wait.

Cycles, the bot's work and interactive jobs all run inside `database`, which refuses a network call in a transaction.
"""

import os
import queue
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from tenants.clients.web.http import while_waiting

# A connection that has sat idle this long is tested before use, in case the server restarted.
TRUSTED_IDLE_SECONDS = 1.0


@cache
def _free() -> queue.LifoQueue[tuple[BaseDatabaseWrapper, float]]:
    free: queue.LifoQueue[tuple[BaseDatabaseWrapper, float]] = queue.LifoQueue()
    for _ in range(settings.DATABASE_CONNECTIONS):
        wrapper = connections.create_connection(DEFAULT_DB_ALIAS)
        wrapper.inc_thread_sharing()
        free.put((wrapper, 0.0))
    return free


os.register_at_fork(after_in_child=_free.cache_clear)


@contextmanager
def database() -> Iterator[None]:
    """Wrap the whole of a worker thread's task in this."""
    _take()
    previous = while_waiting.set(_stepped_out)
    try:
        yield
    finally:
        while_waiting.reset(previous)
        _give_back()


def close_idle() -> None:
    for wrapper, _ in list(_free().queue):
        wrapper.close()


@contextmanager
def _stepped_out() -> Iterator[None]:
    if connections[DEFAULT_DB_ALIAS].in_atomic_block:
        raise RuntimeError("A transaction must not stay open across a network call.")
    _give_back()
    try:
        yield
    finally:
        _take()


def _take() -> None:
    wrapper, idle_since = _free().get()
    if wrapper.errors_occurred or time.monotonic() - idle_since > TRUSTED_IDLE_SECONDS:
        wrapper.close_if_unusable_or_obsolete()
    connections[DEFAULT_DB_ALIAS] = wrapper


def _give_back() -> None:
    wrapper = connections[DEFAULT_DB_ALIAS]
    del connections[DEFAULT_DB_ALIAS]
    _free().put((wrapper, time.monotonic()))
