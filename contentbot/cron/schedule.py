"""The one django-q schedule."""

from django.utils import timezone
from django_q.models import Schedule

from contentbot.cron.coordinator import queue_users
from contentbot.cron.housekeeping import tidy_if_due

NAME = "coordinator"
CYCLE_MINUTES = 15


def tick() -> None:
    queue_users()
    tidy_if_due()


def install(**_: object) -> None:
    """Runs after every `migrate`. A schedule that is already there keeps its next run."""
    fields = {
        "func": "contentbot.cron.schedule.tick",
        "schedule_type": Schedule.MINUTES,
        "minutes": CYCLE_MINUTES,
        "repeats": -1,
    }
    Schedule.objects.update_or_create(
        name=NAME, defaults=fields, create_defaults={**fields, "next_run": timezone.now()}
    )
