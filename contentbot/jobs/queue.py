"""Taking jobs from their table: one at a time for each user, and each only once, on however many hosts."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.conf import settings
from django.db import IntegrityError
from django.db.models import F
from django.utils import timezone

from contentbot.jobs.models import Job

# By door. Each is called as runner(job, was_cut_off), and reports the outcome itself.
# A job that was cut off may have spent money already, so it is not run again: whoever asked for it decides.
runners: dict[str, Callable[[Job, bool], None]] = {}


def chats_with_jobs() -> list[int]:
    """Those that have none running, longest wait first. An idle server asks this often, so it is one plain query."""
    jobs = list(Job.unscoped.order_by("pk").values_list("chat_id", "started_at"))
    busy = {chat_id for chat_id, started_at in jobs if _is_running(started_at)}
    return list(dict.fromkeys(chat_id for chat_id, _ in jobs if chat_id not in busy))


def run_next(chat_id: int) -> bool:
    """Says whether there was one to run."""
    jobs = Job.objects.for_chat(chat_id)
    job = jobs.select_related("chat").order_by(F("started_at").asc(nulls_last=True), "pk").first()
    if job is None or _is_running(job.started_at):
        return False
    try:
        if not jobs.filter(pk=job.pk, started_at=job.started_at).update(started_at=timezone.now()):
            return False
    except IntegrityError:
        return False  # Another host has just started another of this user's.
    runners[job.door](job, job.started_at is not None)
    jobs.filter(pk=job.pk).delete()
    return True


def _is_running(started_at: datetime | None) -> bool:
    """One that is still there well after its deadline has lost its process."""
    return started_at is not None and timezone.now() - started_at < timedelta(seconds=settings.JOB_SECONDS + 30)
