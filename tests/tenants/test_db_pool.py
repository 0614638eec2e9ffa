"""Who gets a database connection when there are too few."""

import threading
from contextlib import contextmanager

import pytest

from tenants.clients.web.http import waiting
from tenants.runtime import db_pool
from tests.support.processes import wait_until


@pytest.fixture
def pool(settings, monkeypatch):
    settings.DATABASE_CONNECTIONS = 1
    monkeypatch.setattr(db_pool, "_pool", db_pool._Pool())
    # No pause of a busy machine may run these out.
    monkeypatch.setattr(db_pool, "TRUSTED_IDLE_SECONDS", float("inf"))
    monkeypatch.setattr(db_pool, "BEGUN_AHEAD_SECONDS", 100)
    monkeypatch.setattr(db_pool, "URGENT_AHEAD_SECONDS", 1000)
    return db_pool._pool


class Tasks:
    """Threads that each want the one connection."""

    def __init__(self, pool):
        self.served, self._pool, self._threads = [], pool, []

    def begin(self, name, *, is_urgent=False, waits_for=None):
        def work():
            with db_pool.database(is_urgent=is_urgent):
                if waits_for:
                    with waiting():
                        waits_for()
                self.served.append(name)

        self._threads.append(threading.Thread(target=work))
        self._threads[-1].start()

    @contextmanager
    def none_free(self):
        taken = self._pool.take(0)
        yield
        self._pool.put(taken)
        for thread in self._threads:
            thread.join()

    def await_line_of(self, length):
        wait_until(lambda: len(self._pool._line) == length)


def served_in_order(pool):
    tasks, network = Tasks(pool), threading.Barrier(2)
    tasks.begin("half done", waits_for=lambda: (network.wait(), network.wait()))
    network.wait()
    with tasks.none_free():
        for place, name in enumerate(["first new", "second new"], start=1):
            tasks.begin(name)
            tasks.await_line_of(place)
        network.wait()
        tasks.await_line_of(3)
        tasks.begin("answer", is_urgent=True)
        tasks.await_line_of(4)
    return tasks.served


def test_an_answer_goes_first_and_then_the_work_that_has_begun(pool):
    assert served_in_order(pool) == ["answer", "half done", "first new", "second new"]


def test_nobody_passes_one_who_has_waited_longer_than_their_head_start(pool, monkeypatch):
    monkeypatch.setattr(db_pool, "BEGUN_AHEAD_SECONDS", 0)
    monkeypatch.setattr(db_pool, "URGENT_AHEAD_SECONDS", 0)

    assert served_in_order(pool) == ["first new", "second new", "half done", "answer"]
