"""How a part shows that it is working: in shared memory to its supervisor, and in the database to everyone."""

import logging
import multiprocessing
import os
import socket
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.utils import timezone

from contentbot.cron.models import Heartbeat

logger = logging.getLogger(__name__)

BEATS_BEFORE_STALE = 6


def beat_interval() -> float:
    return settings.STALE_AFTER_SECONDS / BEATS_BEFORE_STALE


class Pulse:
    """Made before the fork. The supervisor reads only memory, so a database outage gets nothing restarted."""

    def __init__(self, part: str) -> None:
        self._row: dict[str, Any] = {"part": part, "process": f"{socket.gethostname()}:{os.getpid()}"}
        self._beat_at = multiprocessing.RawValue("d", time.monotonic())
        self._next_store = 0.0

    @property
    def is_stale(self) -> bool:
        return time.monotonic() - self._beat_at.value > settings.STALE_AFTER_SECONDS

    def beat(self) -> None:
        self._beat_at.value = time.monotonic()

    def beat_and_store(self) -> None:
        self.beat()
        if time.monotonic() < self._next_store:
            return
        self._next_store = time.monotonic() + beat_interval() / 2
        try:
            if not Heartbeat.objects.filter(**self._row).update(beat_at=timezone.now()):
                Heartbeat.objects.create(**self._row, beat_at=timezone.now())
        except DatabaseError as error:
            logger.warning("part=%s could not store its heartbeat: %s", self._row["part"], error)
            connection.close()

    def withdraw(self) -> None:
        """So that a part that has been stopped does not look healthy for another minute."""
        with suppress(DatabaseError):
            Heartbeat.objects.filter(**self._row).delete()
