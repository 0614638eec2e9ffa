"""Whether the workers are working, judged from their heartbeats."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Max
from django.utils import timezone

from contentbot.cron.models import CLOCK_SKEW, Heartbeat

WORKERS = ("cycles", "interactive", "bot")


@dataclass(frozen=True)
class PartHealth:
    name: str
    is_fresh: bool
    last_beat: datetime | None


def check() -> list[PartHealth]:
    """One query. A part that runs on several hosts is fresh while any copy of it is."""
    past = Heartbeat.objects.filter(beat_at__lte=timezone.now() + CLOCK_SKEW)
    beats = dict(past.values_list("part").annotate(Max("beat_at")))
    fresh_since = timezone.now() - timedelta(seconds=settings.STALE_AFTER_SECONDS)
    return [PartHealth(name, name in beats and beats[name] > fresh_since, beats.get(name)) for name in WORKERS]
