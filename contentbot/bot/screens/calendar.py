"""The days and times that Schedule offers as buttons."""

from datetime import date, datetime, time, timedelta

from django.utils import timezone

from contentbot.bot.outbox.messages import Values
from publishing.drafts.selection import Selection
from publishing.schedule.week import free_slots_for
from tenants.models import Tenant
from tenants.parsing.clock import resolve_local

_MINUTES = (0, 15, 30, 45)
_MOST_WEEKS = 520
_MOST_SLOTS = 4


def calendar(user: Tenant, post: Selection, *, week: int = 0, day: int = 0, minute: int = 0) -> Values:
    """Seven days, so many weeks from today. Given one of them as an ordinal, its hours, each at that minute."""
    now, week = timezone.now(), min(week, _MOST_WEEKS)
    first = now.astimezone(user.zone).date() + timedelta(weeks=week)
    if abs(day - first.toordinal()) > 7:
        soon = now.replace(second=0, microsecond=0) + timedelta(hours=1)
        return {"week": week, "days": [first + timedelta(days=ahead) for ahead in range(7)], "soon": _offer(soon)}
    chosen, minute = date.fromordinal(day), minute if minute in _MINUTES else 0
    hours = {resolve_local(datetime.combine(chosen, time(hour, minute)), user.zone).at for hour in range(24)}
    return {
        "week": week,
        "day": chosen,
        "slots": [_offer(at) for at in free_slots_for(user, post, chosen)[:_MOST_SLOTS]],
        "times": [_offer(at) for at in sorted(hours) if at > now],
        "other_minutes": [each for each in _MINUTES if each != minute],
    }


def _offer(at: datetime) -> Values:
    return {"at": at, "timestamp": int(at.timestamp())}
