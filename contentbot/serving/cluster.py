"""The django-q cluster that runs cycles. One can freeze with every process in it alive, so it has to show progress."""

import multiprocessing
import os
import threading
import time
from typing import Any

from django.conf import settings
from django_q import signals
from django_q.brokers import Broker
from django_q.brokers.orm import ORM
from django_q.cluster import Cluster
from django_q.tasks import async_task

from contentbot.serving import bells
from contentbot.serving.pulse import Pulse, beat_interval

CYCLE_NICENESS = 10


def run(stopping: threading.Event, pulse: Pulse) -> None:
    # A cycle can use every core. Whatever a user is waiting for goes first.
    os.nice(CYCLE_NICENESS)
    cluster = Cluster(WatchedBroker(pulse))
    cluster.start()
    while not stopping.wait(1):
        if not cluster.sentinel.is_alive():
            raise RuntimeError("The cluster has stopped.")
    cluster.stop()


def probe() -> None:
    """A queue task. That it finishes is the point."""


class WatchedBroker(ORM):
    """Beats while tasks finish or are being worked on. Each of the cluster's processes has a copy."""

    def __init__(self, pulse: Pulse) -> None:
        super().__init__()
        self._pulse = pulse
        self._next_probe = 0.0
        self._has_progressed = multiprocessing.RawValue("b", False)
        signals.pre_execute.connect(self._begin_task)
        signals.post_execute_in_worker.connect(self._end_task)
        signals.post_execute.connect(self._note_progress)

    def dequeue(self) -> list[tuple[int | None, str]] | None:
        """Slips in a probe now and then. One sent through the database could be taken by another host's cluster."""
        if time.monotonic() >= self._next_probe:
            self._next_probe = time.monotonic() + beat_interval()
            async_task(probe, broker=(tray := _Tray()), save=False)
            return [(None, tray.task)]
        if self.queue_size():
            return super().dequeue()
        bells.tasks.wait(settings.Q_CLUSTER["poll"])
        return None

    def set_stat(self, *_: Any) -> None:
        """The cluster's guard reports here on every turn, so a guard that hangs stops the beat too."""
        if self._has_progressed.value:
            self._has_progressed.value = False
            self._pulse.beat_and_store()

    def _begin_task(self, **_: Any) -> None:
        """No probe gets past workers that are all busy. django-q itself ends a task that overruns."""
        self._task_ended = ended = threading.Event()

        def vouch() -> None:
            while not ended.wait(beat_interval()):
                self._note_progress()

        threading.Thread(target=vouch, daemon=True).start()

    def _end_task(self, **_: Any) -> None:
        self._task_ended.set()

    def _note_progress(self, **_: Any) -> None:
        self._has_progressed.value = True


class _Tray(Broker):
    """Holds the one task that it is given."""

    def enqueue(self, task: str) -> None:
        self.task = task
