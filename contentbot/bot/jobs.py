"""Running slow work on the interactive queue, one job per user at a time."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

import contentbot.bot.handlers  # noqa: F401 - registers the jobs
from contentbot.bot import routes
from contentbot.bot.chat import Chat, Question, queue_jobs
from contentbot.bot.failures import explain
from contentbot.bot.models import Job
from contentbot.lanes import Lane
from tenants import leases
from tenants.context import open_context

REQUEUE_AFTER = timedelta(minutes=2)
# They start on demand, and spend nearly all their time waiting for a service.
_THREADS_A_WORKER = 200

_threads: Lane[int] | None = None


def run_on_threads() -> None:
    """Have `run_next` return at once, in the workers forked after this. A worker finishes its jobs before it exits."""
    global _threads
    _threads = Lane("jobs", work=_run_next, threads=_THREADS_A_WORKER)


def run_next(chat_id: int) -> None:
    """A queue task."""
    if _threads:
        _threads.submit(chat_id)
    else:
        _run_next(chat_id)


def _run_next(chat_id: int) -> None:
    jobs = Job.objects.for_chat(chat_id)
    try:
        with leases.holding(f"jobs:{chat_id}", seconds=settings.JOB_SECONDS + 30):
            if job := jobs.select_related("chat").order_by("pk").first():
                _run(job)
    except leases.Busy:
        # Whoever holds the lease queues the next job when done.
        return
    if jobs.exists():
        queue_jobs(chat_id)


def chats_with_forgotten_jobs() -> list[int]:
    """The queue can lose a task: when a worker is killed, or SECRET_KEY changes."""
    forgotten = Job.unscoped.filter(queued_at__lt=timezone.now() - REQUEUE_AFTER)
    return list(forgotten.values_list("chat_id", flat=True).distinct())


@transaction.atomic
def requeue(chat_id: int) -> None:
    Job.objects.for_chat(chat_id).update(queued_at=timezone.now())
    queue_jobs(chat_id)


def _run(job: Job) -> None:
    row = Job.objects.for_chat(job.chat_id).filter(pk=job.pk)
    chat = Chat(job.chat, progress_id=job.progress_id)
    try:
        content = job.unseal()
        chat.question = Question(*content["question"]) if content["question"] else None
        # One that was cut off may have spent money already, so the user decides whether to ask again.
        if not row.filter(started_at=None).update(started_at=timezone.now()):
            if not content.get("is_polled"):
                chat.show("interrupted")
        elif not job.chat.is_active and not content.get("is_polled"):
            chat.show("disabled")
        else:
            with open_context(job.chat_id, seconds=settings.JOB_SECONDS) as context:
                chat.user = context.tenant
                routes.jobs[job.name](chat, context, **content["args"])
    except Exception as error:
        if not row.exists():
            return  # The user has been forgotten meanwhile.
        if chat.question and not chat.open_question():
            chat.reopen(chat.question)
        explain(chat, error)
    with transaction.atomic():
        if row.delete()[0] and (unused := chat.take_replaceable()):
            chat.erase(unused)
