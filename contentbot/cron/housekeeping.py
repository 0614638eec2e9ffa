"""The hourly purge. Each app's `purging` says what it forgets; cron's own rows and Django's are here."""

from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session
from django.utils import timezone
from django_q.models import Task

from contentbot.api import purging as api_purging
from contentbot.bot import purging as bot_purging
from contentbot.cron.models import CycleRun, Heartbeat
from contentbot.web import purging as web_purging
from publishing import purging as publishing_purging
from tenants import purging as tenants_purging
from tenants.purging import delete_in_batches
from tenants.runtime import leases
from twitter import purging as twitter_purging

EVERY_SECONDS = 3600
KEEP_RUNS = timedelta(days=3)


def tidy_if_due() -> None:
    # The lease is left to run out, which is what makes this hourly.
    with suppress(leases.Busy):
        leases.acquire("housekeeping", seconds=EVERY_SECONDS)
        tidy()


def tidy() -> None:
    now = timezone.now()
    expired = now - timedelta(days=settings.RETENTION_DAYS)

    for app in (web_purging, api_purging, bot_purging, publishing_purging, twitter_purging, tenants_purging):
        app.purge(expired)
    delete_in_batches(
        CycleRun.unscoped.filter(started_at__lt=now - KEEP_RUNS),
        Heartbeat.objects.filter(beat_at__lt=now - KEEP_RUNS),
        Task.objects.filter(stopped__lt=now - KEEP_RUNS),
        LogEntry.objects.filter(action_time__lt=expired),
        Session.objects.filter(expire_date__lt=now),
    )
