"""The process that is always on: Telegram updates, the outbox, and publishing at the due second."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.utils import timezone

from contentbot.api import delivering
from contentbot.bot.inbox import receiving, updates
from contentbot.bot.inbox.receiving import POLLER_LEASE, POLLER_LEASE_SECONDS
from contentbot.bot.inbox.turns import Answering
from contentbot.bot.outbox import notices
from contentbot.cron import corrections, due
from contentbot.lanes import Lane
from publishing.delivery import holds
from publishing.networks import NETWORKS
from publishing.reviews import reviewing
from tenants.clients.errors import ServiceError, TryLater
from tenants.runtime import leases

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.5
# How many ticks apart a source is looked at. Looking is most of what an idle server does.
EVERY_TICK = 1
EVERY_SECOND = 2
# For work that is not urgent, or that normally arrives by another way.
NOW_AND_THEN = 10
SELDOM = 40
RETRY_SECONDS = 2
NEWS_DURING_A_BURST = 3


class Source(NamedTuple):
    every: int
    find: Callable[[], Iterable[Any]]
    lane: Lane[Any]


def work_to_look_for(answering: Answering) -> list[Source]:
    """Everything but Telegram's updates. The tests go through this list too, in its order."""
    # Threads for each network, so that one that hangs cannot take those of another.
    groups: dict[str, tuple[str, ...]] = {key: (key,) for key, network in NETWORKS.items() if network.publisher}
    groups["by-hand"] = tuple(key for key in NETWORKS if key not in groups)
    publishing = {keys: Lane(f"publishing-{name}", work=due.publish_line, threads=32) for name, keys in groups.items()}
    webhooks = Lane("webhooks", work=delivering.deliver_next, threads=16, in_turns=True)
    sources = [
        Source(SELDOM, lambda: ["all"], Lane("corrections", work=lambda _: corrections.pull_back(), threads=1)),
        Source(NOW_AND_THEN, due.due_uploads, Lane("uploads", work=due.upload_draft, threads=4)),
        *(Source(EVERY_SECOND, partial(due.due_lines, *keys), lane) for keys, lane in publishing.items()),
        Source(NOW_AND_THEN, due.chats_to_remind, Lane("reminders", work=holds.remind, threads=1)),
        Source(SELDOM, due.chats_to_chase, Lane("reviews", work=reviewing.chase, threads=1)),
        Source(NOW_AND_THEN, delivering.chats_with_deliveries, webhooks),
    ]
    if settings.TELEGRAM_BOT_TOKEN:
        with_answers = partial(notices.chats_with_notices, answers=True)
        with_news = partial(_chats_with_news, publishing.values())
        # One notice a turn, so that a chat with a long line holds up no other.
        deliver_news = partial(notices.deliver_next, answers=False, patiently=False)
        sources += [
            Source(EVERY_TICK, with_answers, answering.answers),
            Source(EVERY_SECOND, with_news, Lane("outbox", work=deliver_news, threads=6)),
        ]
    return sources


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

    for tick in count():
        is_answering = _top_up(source for source in sources if tick % source.every == 0)
        (on_deaf_tick if on_deaf_tick and receiver.is_deaf else on_tick)()
        if stopping.wait(TICK_SECONDS if is_answering else RETRY_SECONDS):
            break

    receiver.resign()
    for wait in (False, True):
        for lane in (answering.arrivals, *(source.lane for source in sources)):
            lane.stop(wait=wait)


def _top_up(sources: Iterable[Source]) -> bool:
    """Says whether the database answered."""
    try:
        for source in sources:
            source.lane.top_up(source.find)
    except DatabaseError as error:
        logger.warning("The database did not answer: %s", error)
        connection.close()
        return False
    return True


def _chats_with_news(publishing: Iterable[Lane[due.Line]]) -> list[int]:
    """When many posts fall due together, their receipts must not make the rest of them late."""
    chat_ids = notices.chats_with_notices(answers=False)
    return chat_ids[:NEWS_DURING_A_BURST] if any(lane.is_behind for lane in publishing) else chat_ids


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
