"""The work that `bot` looks for, and how often. Looking is most of what an idle server does."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.utils.functional import cached_property

from contentbot.api import delivering
from contentbot.bot.inbox.turns import Answering
from contentbot.bot.outbox import notices
from contentbot.cron import corrections, due
from contentbot.lanes import Lane
from contentbot.serving import bells
from publishing.delivery import holds
from publishing.networks import NETWORKS
from publishing.reviews import reviewing

logger = logging.getLogger(__name__)

TICK_SECONDS = 1
RETRY_SECONDS = 2
# How many ticks apart a source is looked at. The first is also looked at between ticks.
PROMPTLY = 0
EVERY_TICK = 1
# For work that is not urgent, or that normally arrives by another way.
NOW_AND_THEN = 5
SELDOM = 20
NEWS_DURING_A_BURST = 3


class Glance:
    """Two light queries, which spare a tick its heavier ones when there is nothing to find."""

    @cached_property
    def has_posts(self) -> bool:
        return due.is_any_due()

    @property
    def has_answers(self) -> bool:
        return True in self._lines

    @property
    def has_news(self) -> bool:
        return False in self._lines

    @cached_property
    def _lines(self) -> set[bool]:
        return notices.lines_due_within(TICK_SECONDS)


class Source(NamedTuple):
    every: int
    find: Callable[[], Iterable[Any]]
    lane: Lane[Any]
    only_if: Callable[[Glance], bool] = lambda _: True

    def has_turn(self, tick: int | None) -> bool:
        return self.every == PROMPTLY or (tick is not None and tick % self.every == 0)


def publishing_lanes() -> dict[tuple[str, ...], Lane[due.Line]]:
    """Threads for each network, so that one that hangs cannot take those of another."""
    groups: dict[str, tuple[str, ...]] = {key: (key,) for key, network in NETWORKS.items() if network.publisher}
    groups["by-hand"] = tuple(key for key in NETWORKS if key not in groups)
    return {keys: Lane(f"publishing-{name}", work=due.publish_line, threads=32) for name, keys in groups.items()}


def work_to_look_for(answering: Answering) -> list[Source]:
    """Everything but Telegram's updates. The tests go through this list too, in its order."""
    publishing = publishing_lanes()
    webhooks = Lane("webhooks", work=delivering.deliver_next, threads=16, in_turns=True)
    # Until they are made, the answers from before the clock was set back hold up their chats.
    correcting: Lane[str] = Lane("corrections", work=lambda _: corrections.pull_back(), threads=1, is_urgent=True)
    sources = [
        Source(SELDOM, lambda: ["all"], correcting),
        Source(NOW_AND_THEN, due.due_uploads, Lane("uploads", work=due.upload_draft, threads=4)),
        *(
            Source(EVERY_TICK, partial(_due_lines, keys, lane), lane, lambda glance: glance.has_posts)
            for keys, lane in publishing.items()
        ),
        Source(NOW_AND_THEN, due.chats_to_remind, Lane("reminders", work=holds.remind, threads=1)),
        Source(SELDOM, due.chats_to_chase, Lane("reviews", work=reviewing.chase, threads=1)),
        Source(NOW_AND_THEN, delivering.chats_with_deliveries, webhooks),
    ]
    if settings.TELEGRAM_BOT_TOKEN:
        with_answers = partial(notices.chats_with_notices, answers=True)
        with_news = partial(_chats_with_news, publishing.values())
        # One notice a turn, so that a chat with a long line holds up no other.
        outbox = Lane("outbox", work=partial(notices.deliver_next, answers=False, patiently=False), threads=6)
        sources += [
            Source(PROMPTLY, with_answers, answering.answers, lambda glance: glance.has_answers),
            Source(EVERY_TICK, with_news, outbox, lambda glance: glance.has_news),
        ]
    return sources


@contextmanager
def unless_database_is_down() -> Iterator[None]:
    """If it is, end the block and rest a little."""
    try:
        yield
    except DatabaseError as error:
        logger.warning("The database did not answer: %s", error)
        connection.close()
        time.sleep(RETRY_SECONDS)


def _due_lines(networks: tuple[str, ...], lane: Lane[due.Line]) -> list[due.Line]:
    lines = due.due_lines(*networks)
    if len(lines) > lane.threads:
        bells.burst.ring()
    return lines


def _chats_with_news(publishing: Iterable[Lane[due.Line]]) -> list[int]:
    """When many posts fall due together, their receipts must not make the rest of them late."""
    chat_ids = notices.chats_with_notices(answers=False)
    return chat_ids[:NEWS_DURING_A_BURST] if any(lane.is_behind for lane in publishing) else chat_ids
