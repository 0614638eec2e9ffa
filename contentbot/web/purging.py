"""Forgetting links and sessions that have run out, and what came of old jobs."""

from datetime import datetime, timedelta

from django.utils import timezone

from contentbot.web.models import WebJob, WebSession
from tenants.purging import delete_in_batches

_KEEP_JOBS = timedelta(days=1)


def purge(_: datetime) -> None:
    now = timezone.now()
    delete_in_batches(
        WebSession.unscoped.filter(expires_at__lt=now),
        WebJob.unscoped.filter(created_at__lt=now - _KEEP_JOBS, job=None),
    )
