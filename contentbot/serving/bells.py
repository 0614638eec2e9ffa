"""How one part of a `serve` wakes another, so that neither has to ask the database often.

A bell only saves time. The work is a row, which is also found by looking, as is the work of other hosts.
"""

import os
import select
from contextlib import suppress
from typing import Any

from django.db import transaction
from django.db.models.signals import post_save
from django_q.models import OrmQ

from contentbot.jobs.models import Job
from tenants.models import Notice


class Bell:
    """A pipe, made before the fork. It has no lock that a process could die holding."""

    def __init__(self) -> None:
        self._ear, self._button = os.pipe()
        os.set_blocking(self._ear, False)
        os.set_blocking(self._button, False)

    def ring(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._button, b"!")

    def wait(self, seconds: float) -> bool:
        """Says whether it has rung since the last wait."""
        has_rung, _, _ = select.select([self._ear], [], [], max(seconds, 0))
        if has_rung:
            with suppress(BlockingIOError):
                os.read(self._ear, 2**16)
        return bool(has_rung)


jobs, tasks, answers, burst = Bell(), Bell(), Bell(), Bell()


def connect(*, for_answers: bool) -> None:
    """From now on, ring for the rows that this process commits."""
    post_save.connect(_ring_for_job, Job)
    post_save.connect(_ring_for_task, OrmQ)
    if for_answers:
        post_save.connect(_ring_for_answer, Notice)


def _ring_for_job(created: bool, **_: Any) -> None:
    if created:
        transaction.on_commit(jobs.ring)


def _ring_for_task(created: bool, **_: Any) -> None:
    if created:
        transaction.on_commit(tasks.ring)


def _ring_for_answer(instance: Notice, created: bool, **_: Any) -> None:
    if created and instance.is_answer:
        transaction.on_commit(answers.ring)
