"""Keeping claims and waits to their own length when this host's clock is set back."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, Value
from django.utils import timezone

from publishing.models import Attempt, Delivery, Draft
from tenants.models import Connection


def follow_clock_back(chat_id: int) -> None:
    """Start again from now every wait that seems to have begun in the future."""
    deliveries, now = Delivery.objects.for_chat(chat_id), timezone.now()
    for since in set(deliveries.filter(waiting_since__gt=now).values_list("waiting_since", flat=True)):
        step = (since or now) - now
        stopped = Connection.objects.for_chat(chat_id).filter(stopped_at__gt=now)
        stopped.update(stopped_until=Value(now) + (F("stopped_until") - F("stopped_at")), stopped_at=now)
        with transaction.atomic():
            waiting = deliveries.filter(waiting_since=since)
            # One that was to go at once still is.
            waiting.filter(scheduled_at=since).update(scheduled_at=now)
            # One that only stood in line keeps the time that the user gave it.
            untried = waiting.filter(status=Draft.Status.SCHEDULED, tries=0, scheduled_at__gt=now)
            untried.update(due_at=F("scheduled_at"), backoff_until=None, waiting_since=None, last_error="")
            waiting.update(due_at=F("due_at") - step, backoff_until=F("backoff_until") - step, waiting_since=now)
            limit_deadlines(chat_id)


def limit_deadlines(chat_id: int) -> None:
    latest = timezone.now() + timedelta(seconds=settings.ATTEMPT_SECONDS)
    still_open = Attempt.objects.for_chat(chat_id).filter(outcome=Attempt.Outcome.UNKNOWN)
    still_open.filter(deadline__gt=latest).update(deadline=latest)
