"""A django-q cluster that proves it is working. One can freeze with every process in it alive.

django-q2 has no hook for that, so this leans on its internals: `Conf`, `Sentinel`'s arguments, `status` and `pool`,
each worker's `timer`, and the shape of a task. pyproject.toml therefore pins it to the tested minor version. Before
raising that, read those again and run tests/serving, the slow tests included.
"""

import multiprocessing
import os
import sys
import threading
import time
import uuid
from typing import Any

from django.conf import settings
from django_q.brokers.orm import ORM
from django_q.cluster import Sentinel
from django_q.conf import Conf
from django_q.signals import post_execute
from django_q.signing import SignedPackage

from contentbot.bot import jobs
from contentbot.serving.pulse import Pulse, beat_interval

CYCLE_NICENESS = 10


def run(queue: str, stopping: threading.Event, pulse: Pulse) -> None:
    # django-q reads its options on import, which was before the fork.
    Conf.CLUSTER_NAME = queue
    if queue == settings.INTERACTIVE_QUEUE:
        jobs.run_on_threads()
        # Recycling a worker would cut off the jobs on its threads.
        Conf.RECYCLE = sys.maxsize
    else:
        # A cycle can use every core. Whatever a user is waiting for goes first.
        os.nice(CYCLE_NICENESS)
    for option, value in settings.Q_CLUSTER["ALT_CLUSTERS"].get(queue, {}).items():
        setattr(Conf, option.upper(), value)
    BeatingSentinel(stopping, pulse).start()


def probe() -> None:
    """A queue task. That it finishes is the point."""


class ProbingBroker(ORM):
    """Slips in a probe now and then. One sent through the database could be taken by another host's cluster."""

    _next_probe = 0.0

    def dequeue(self) -> list[tuple[int | None, str]] | None:
        if time.monotonic() < self._next_probe:
            return super().dequeue()
        self._next_probe = time.monotonic() + beat_interval()
        task = {"id": uuid.uuid4().hex, "name": "probe", "func": f"{__name__}.probe", "args": (), "kwargs": {}}
        return [(None, SignedPackage.dumps(task))]


class BeatingSentinel(Sentinel):
    def __init__(self, stopping: threading.Event, pulse: Pulse) -> None:
        super().__init__(stopping, threading.Event(), uuid.uuid4(), ProbingBroker(), start=False)
        self._pulse = pulse
        self._has_finished_a_job = multiprocessing.RawValue("b", False)
        post_execute.connect(self._note_finished_job)

    def status(self) -> str:
        """The guard loop asks this on every turn, so a guard that hangs stops the beat too."""
        if self._has_finished_a_job.value or self._is_fully_busy():
            self._has_finished_a_job.value = False
            self._pulse.beat_and_store()
        return super().status()

    def _note_finished_job(self, **_: Any) -> None:
        """Runs in the cluster's monitor process."""
        self._has_finished_a_job.value = True

    def _is_fully_busy(self) -> bool:
        """Then no probe can get through. The guard itself replaces a worker whose timer runs out."""
        return bool(self.pool) and all(worker.timer.value > 0 for worker in self.pool)
