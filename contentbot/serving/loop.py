"""The process that is always on: Telegram updates, the outbox, and publishing at the due second."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.utils import timezone

from contentbot.bot.inbox import receiving, updates
from contentbot.bot.inbox.receiving import POLLER_LEASE, POLLER_LEASE_SECONDS
from contentbot.bot.inbox.turns import Answering
from contentbot.serving import bells
from contentbot.serving.looking import (
    NOW_AND_THEN,
    RETRY_SECONDS,
    TICK_SECONDS,
    Glance,
    Source,
    unless_database_is_down,
    work_to_look_for,
)
from tenants.clients.errors import ServiceError, TryLater
from tenants.runtime import leases

logger = logging.getLogger(__name__)

# While an answer waits for its chat's turn.
SOON_SECONDS = 0.25
# However often the bell rings.
_REST_SECONDS = 0.05


def run(
    stopping: threading.Event, *, on_tick: Callable[[], None], on_deaf_tick: Callable[[], None] | None = None
) -> None:
    """Until `stopping` is set. Work that has begun is then finished.

    `on_deaf_tick` takes the place of `on_tick` while polling is on and this process is not fetching updates.
    """
    answering = Answering()
    sources = work_to_look_for(answering)
    receiver = _Receiver(answering, stopping)
    if settings.TELEGRAM_BOT_TOKEN:
        sources.append(Source(NOW_AND_THEN, updates.chats_with_updates, answering.backlog))
        receiver.start()

    ticks, next_tick, last_turn = count(), 0.0, timezone.now()
    while not stopping.is_set():
        if (now := timezone.now()) < last_turn:
            # The clock was set back. At the first tick everything is looked at, and corrected.
            ticks = count()
        tick, pause, last_turn = None, float(TICK_SECONDS), now
        if time.monotonic() >= next_tick:
            # On the second, which is when posts are due.
            tick, next_tick = next(ticks), time.monotonic() + TICK_SECONDS - time.time() % TICK_SECONDS
        with unless_database_is_down():
            glance = Glance()
            for source in sources:
                if source.has_turn(tick) and source.only_if(glance):
                    source.lane.top_up(source.find)
            if settings.TELEGRAM_BOT_TOKEN and glance.has_answers:
                pause = SOON_SECONDS
        (on_deaf_tick if on_deaf_tick and receiver.is_deaf else on_tick)()
        if tick is None:
            stopping.wait(_REST_SECONDS)
        bells.answers.wait(min(pause, next_tick - time.monotonic()))

    receiver.resign()
    for wait in (False, True):
        for lane in (answering.arrivals, *(source.lane for source in sources)):
            lane.stop(wait=wait)


class _Receiver(threading.Thread):
    """Polls Telegram, in whichever one process of the deployment holds the lease."""

    def __init__(self, answering: Answering, stopping: threading.Event) -> None:
        # A daemon, so that stopping never waits for a long poll. What it had not stored is sent again.
        super().__init__(name="receiver", daemon=True)
        self._answering = answering
        self._stopping = stopping
        self._lease: leases.Held | None = None
        self._poller: receiving.Poller | None = None
        self._last_complaint = ""
        self._heard_until = 0.0

    @property
    def is_deaf(self) -> bool:
        should_poll = bool(settings.TELEGRAM_BOT_TOKEN) and not settings.TELEGRAM_WEBHOOK_URL
        return should_poll and time.monotonic() > self._heard_until

    def run(self) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            pause = RETRY_SECONDS
            try:
                if settings.TELEGRAM_WEBHOOK_URL:
                    receiving.register()
                    break
                self._poll_while_holding_lease()
            except leases.Busy:
                pass
            except Exception as error:
                self._complain(error)
                if isinstance(error, TryLater) and error.retry_at:
                    pause = max(pause, (error.retry_at - timezone.now()).total_seconds())
                self.resign()
                connection.close()

    def resign(self) -> None:
        lease, self._lease = self._lease, None
        if lease:
            with suppress(DatabaseError):
                lease.release()

    def _poll_while_holding_lease(self) -> None:
        self._lease = lease = leases.acquire(POLLER_LEASE, seconds=POLLER_LEASE_SECONDS)
        if self._poller is None:
            receiving.register()
            self._poller = receiving.Poller()
        flooding: set[int] = set()
        while not self._stopping.is_set():
            lease.renew()
            # The first poll returns at once, to show that polling works.
            chat_ids = self._poller.poll(0 if self.is_deaf or flooding else receiving.LONG_POLL_SECONDS)
            if self._poller.is_flooded:
                # Handling these now would slow the fetching of whatever waits behind them at Telegram.
                flooding |= chat_ids
            else:
                for chat_id in chat_ids - flooding:
                    self._answering.submit(chat_id)
                while flooding:
                    self._answering.backlog.submit(flooding.pop())
            self._heard_until = time.monotonic() + POLLER_LEASE_SECONDS
            self._last_complaint = ""
        self.resign()

    def _complain(self, error: Exception) -> None:
        if str(error) != self._last_complaint and not self._stopping.is_set():
            self._last_complaint = str(error)
            logger.warning("Cannot get updates: %s", error, exc_info=not isinstance(error, ServiceError))
