"""Forgetting what is no longer needed. Text goes; the ids of posts stay, so that nothing is announced twice."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django_q.models import Task

from contentbot.bot.models import Conversation, ImportPreview, Update, UserMessage
from contentbot.cron.models import CycleRun, Heartbeat
from publishing.models import Card, Draft, Media
from tenants import leases
from tenants.models import Charge, ErasedSpend, Lease, Notice, Throttle
from twitter.models import Digest, Offer, PublicEntry, Tweet
from twitter.sharing import forget_unwatched

EVERY_SECONDS = 3600
BATCH = 2000
KEEP_RUNS = timedelta(days=3)
KEEP_CHARGES = timedelta(days=93)
# Telegram redelivers an update for a day at most.
KEEP_UPDATE_IDS = timedelta(days=2)


def tidy_if_due() -> None:
    # The lease is left to run out, which is what makes this hourly.
    with suppress(leases.Busy):
        leases.acquire("housekeeping", seconds=EVERY_SECONDS)
        tidy()


def tidy() -> None:
    now = timezone.now()
    expired = now - timedelta(days=settings.RETENTION_DAYS)

    old_tweets = Tweet.unscoped.filter(is_purged=False, fetched_at__lt=expired)
    # What could not be scored in all that time is still shown, as a link.
    old_tweets.filter(Tweet.UNFINISHED, announced_at=None).update(status=Tweet.Status.PICKED, scored_at=F("fetched_at"))
    while batch := _batch_of(old_tweets):
        Tweet.unscoped.filter(pk__in=batch).update(title="", text="", extras={}, is_purged=True, wants_draft=False)

    finished = Draft.unscoped.filter(status__in=Draft.FINISHED, created_at__lt=expired).exclude(deleted_at__gte=expired)
    finished.exclude(source_text="").update(source_text="")
    unfinished = Draft.unscoped.exclude(status__in=Draft.FINISHED)
    long_over = finished.filter(Q(published_at=None) | Q(published_at__lt=expired))

    for rows in (
        Media.unscoped.filter(part__draft__in=long_over),
        Media.unscoped.filter(removed_from__in=long_over),
        Card.unscoped.filter(draft__in=long_over),
        Digest.unscoped.filter(created_at__lt=expired).exclude(notice__status=Notice.Status.PENDING),
        Notice.unscoped.filter(created_at__lt=expired).exclude(status=Notice.Status.PENDING),
        Offer.unscoped.filter(created_at__lt=expired),
        PublicEntry.objects.filter(found_at__lt=expired),
        CycleRun.unscoped.filter(started_at__lt=now - KEEP_RUNS),
        Charge.unscoped.filter(day__lt=now - KEEP_CHARGES),
        ErasedSpend.objects.filter(month__lt=now.date().replace(day=1)),
        ImportPreview.unscoped.filter(created_at__lt=expired),
        Conversation.unscoped.filter(expires_at__lt=expired),
        UserMessage.unscoped.filter(received_at__lt=expired).exclude(draft_id__in=unfinished.values("pk")),
        Update.objects.filter(sealed="", received_at__lt=now - KEEP_UPDATE_IDS),
        Task.objects.filter(stopped__lt=now - KEEP_RUNS),
        Heartbeat.objects.filter(beat_at__lt=now - KEEP_RUNS),
        Lease.objects.filter(expires_at__lt=now - timedelta(days=1)),
        Throttle.objects.filter(until__lt=now - timedelta(days=1)),
        # It names users, who may since have asked to be forgotten.
        LogEntry.objects.filter(action_time__lt=expired),
        Session.objects.filter(expire_date__lt=now),
    ):
        while batch := _batch_of(rows):
            rows.filter(pk__in=batch).delete()
    forget_unwatched()


def _batch_of(rows: QuerySet[Any]) -> list[Any]:
    """Short statements, so that publishing never waits long for SQLite's write lock."""
    return list(rows.values_list("pk", flat=True)[:BATCH])
