"""A time that a page was asked for. It is worked out in the user's saved zone, never in the browser's."""

from datetime import UTC, date, datetime

from django.utils import timezone

from contentbot.web.door import Visit, whole_number
from publishing.schedule.times import HORIZON, parse_when
from tenants.errors import InvalidInput
from tenants.parsing.clock import When


def asked_time(request: Visit, *, same_hour_as: datetime | None = None) -> When | None:
    """Read `at`, or else `date` and `time`."""
    if at := request.GET.get("at"):
        return When(moment_ahead(at))
    if not (day := request.GET.get("date")):
        return None
    clock = request.GET.get("time") or (f"{timezone.localtime(same_hour_as):%H:%M}" if same_hour_as else "")
    return parse_when(f"{day_from(day)} {clock}", zone=request.tenant.zone, now=timezone.now())


def moment_ahead(timestamp: str | None) -> datetime:
    if not 0 < whole_number(timestamp) - timezone.now().timestamp() < HORIZON.total_seconds():
        raise InvalidInput("That time has passed. Choose another.")
    return datetime.fromtimestamp(whole_number(timestamp), UTC)


def day_from(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise InvalidInput("That is not a date. Write it like 2027-03-14.") from None
    if abs(day - timezone.localdate()) > 2 * HORIZON:
        raise InvalidInput("That date is too far away.")
    return day
