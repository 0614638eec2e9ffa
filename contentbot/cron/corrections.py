"""After the clock is set back, stored times lie too far ahead, and whatever waits for them would stall.

Leases and throttles are cut short where they are read. The rest are only ever searched by time, so they are swept.
"""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import F, QuerySet, Value
from django.utils import timezone
from django_q.models import OrmQ, Schedule

from contentbot.api.models import WebhookDelivery
from contentbot.api.webhooks import RETRY_AFTER
from contentbot.bot.chat import QUESTION_LASTS
from contentbot.bot.models import Conversation
from contentbot.bot.outbox.notices import pull_back_notices
from contentbot.cron.models import CLOCK_SKEW, Alert, Heartbeat
from contentbot.cron.schedule import CYCLE_MINUTES, NAME
from contentbot.jobs.models import Job
from publishing.delivery.timers import follow_clock_back
from publishing.models import Delivery
from twitter.models import PublicFeed, Source


def pull_back() -> None:
    """Bring every such time back to within its own length of now. While the clock is right, this only reads."""
    now = timezone.now()
    ahead = now + CLOCK_SKEW

    def cut(rows: QuerySet[Any], field: str, length: timedelta = timedelta(), **changes: object) -> None:
        stranded = rows.filter(**{f"{field}__gt": ahead + length})
        if stranded.exists():
            stranded.update(**{field: now + length, **changes})

    waiting = Delivery.unscoped.filter(due_at__gt=now, waiting_since__gt=ahead)
    for chat_id in set(waiting.values_list("chat_id", flat=True)):
        follow_clock_back(chat_id)
    pull_back_notices(ahead)
    cut(Job.unscoped.all(), "started_at")
    cut(WebhookDelivery.unscoped.filter(status=WebhookDelivery.Status.PENDING), "due_at", RETRY_AFTER[-1], due_at=now)
    cut(Conversation.unscoped.all(), "expires_at", QUESTION_LASTS)

    cut(Schedule.objects.filter(name=NAME), "next_run", timedelta(minutes=CYCLE_MINUTES))
    # A task that runs twice finds its lease taken, or its work done.
    cut(OrmQ.objects.all(), "lock", timedelta(seconds=settings.Q_CLUSTER["retry"]), lock=now)
    cut(Heartbeat.objects.all(), "beat_at", beat_at=now - timedelta(seconds=settings.STALE_AFTER_SECONDS))
    cut(Alert.objects.all(), "seen_at")

    feeds, sources = PublicFeed.objects.all(), Source.unscoped.all()
    longest_work = timedelta(seconds=max(settings.CYCLE_SECONDS, settings.JOB_SECONDS) + 60)
    cut(feeds, "claimed_until", longest_work, claim=None, claimed_until=None)
    cut(feeds, "checked_at", next_check_at=_as_long_after(now, "next_check_at", since="checked_at"))
    cut(sources, "last_polled_at", next_poll_at=None)
    cut(sources, "watch_from")


def _as_long_after(now: datetime, field: str, *, since: str) -> Any:
    return Value(now) + (F(field) - F(since))
