"""The process that is always on: Telegram updates, the outbox, and publishing at the due second."""

import logging
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from contentbot.bot import delivery, jobs, receiving, updates
from contentbot.cron import due
from contentbot.lanes import Lane
from tenants import leases
from tenants.clients.errors import ServiceError

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.5
# Work that normally arrives by another way is looked for only this often.
TICKS_PER_SWEEP = 10
RETRY_SECONDS = 5
POLLER_LEASE_SECONDS = 45
NOTICES_PER_TURN = 2

Source = tuple[Lane[Any], Callable[[], Iterable[Any]]]


def run(stopping: threading.Event, *, on_sweep: Callable[[], None] = lambda: None) -> None:
    """Until `stopping` is set. Work that has begun is then finished."""
    handling = Lane("updates", work=updates.handle_chat, threads=16)
    urgent: list[Source] = [(Lane("publishing", work=due.publish_draft, threads=32), due.due_drafts)]
    occasional: list[Source] = [(Lane("uploads", work=due.upload_draft, threads=4), due.due_uploads)]
    if settings.TELEGRAM_BOT_TOKEN:
        urgent += [
            (
                Lane("answers", work=delivery.deliver_answers, threads=8),
                partial(delivery.chats_with_notices, answers=True),
            ),
            (Lane("outbox", work=_deliver_some, threads=6), partial(delivery.chats_with_notices, answers=False)),
        ]
        occasional += [
            (handling, updates.chats_with_updates),
            (Lane("requeue", work=jobs.requeue, threads=1), jobs.chats_with_forgotten_jobs),
        ]
        receiver = _Receiver(handling, stopping)
        receiver.start()
    else:
        receiver = None

    tick = 0
    while not stopping.is_set():
        is_sweep = tick % TICKS_PER_SWEEP == 0
        try:
            for lane, find in urgent + (occasional if is_sweep else []):
                lane.top_up(find)
            if is_sweep:
                on_sweep()
        except DatabaseError as error:
            logger.warning("The database did not answer: %s", error)
            connection.close()
        tick += 1
        stopping.wait(TICK_SECONDS)

    if receiver:
        receiver.resign()
    for wait in (False, True):
        for lane, _ in urgent + occasional:
            lane.stop(wait=wait)


def _deliver_some(chat_id: int) -> None:
    """A chat with a long line takes turns with the others."""
    for _ in range(NOTICES_PER_TURN):
        if not delivery.deliver_next(chat_id, answers=False):
            return


class _Receiver(threading.Thread):
    """Polls Telegram, in whichever one process of the deployment holds the lease."""

    def __init__(self, handling: Lane[int], stopping: threading.Event) -> None:
        # A daemon, so that stopping never waits for a long poll. What it had not stored is sent again.
        super().__init__(name="receiver", daemon=True)
        self._handling = handling
        self._stopping = stopping
        self._lease: leases.Held | None = None

    def run(self) -> None:
        last_complaint = ""
        while not self._stopping.is_set():
            try:
                if settings.TELEGRAM_WEBHOOK_URL:
                    receiving.register()
                    return
                self._poll_while_holding_lease()
            except leases.Busy:
                pass
            except Exception as error:
                if str(error) != last_complaint and not self._stopping.is_set():
                    last_complaint = str(error)
                    logger.warning("Cannot get updates: %s", error, exc_info=not isinstance(error, ServiceError))
            finally:
                self.resign()
                connection.close()
            self._stopping.wait(RETRY_SECONDS)

    def resign(self) -> None:
        lease, self._lease = self._lease, None
        if lease:
            with suppress(DatabaseError):
                lease.release()

    def _poll_while_holding_lease(self) -> None:
        self._lease = lease = leases.acquire("telegram-poller", seconds=POLLER_LEASE_SECONDS)
        receiving.register()
        poller = receiving.Poller()
        while not self._stopping.is_set():
            lease.renew()
            for chat_id in poller.poll():
                self._handling.submit(chat_id)
