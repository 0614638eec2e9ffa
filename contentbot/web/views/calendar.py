"""The calendar, and moving a post in it."""

from calendar import Calendar
from datetime import date, timedelta

from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe

from contentbot.web import times
from contentbot.web.door import Visit, go, page, undo, whole_number
from contentbot.web.pages import show
from publishing.drafts import rights
from publishing.drafts.selection import Selection, find
from publishing.schedule import week
from publishing.schedule.calendar import days_from
from tenants.connections import Accounts
from tenants.errors import InvalidInput
from tenants.models import Role

_POSTS_A_DAY = {"day": 50, "week": 8, "month": 3}
_DAYS_TO_MOVE_IN = 14
_MOST_PLACES = 12
_DAY = timedelta(days=1)


@require_safe
@page
def calendar(request: Visit) -> HttpResponse:
    view, today = request.GET.get("view", ""), timezone.localdate()
    view = view if view in _POSTS_A_DAY else "week"
    day = times.day_from(request.GET["from"]) if "from" in request.GET else today
    if view == "month":
        day = day.replace(day=1)
        dates = list(Calendar().itermonthdates(day.year, day.month))
        first, count, earlier, later = (
            dates[0],
            len(dates),
            (day - _DAY).replace(day=1),
            (day + 31 * _DAY).replace(day=1),
        )
    else:
        first, count = day, 1 if view == "day" else 7
        earlier, later = day - count * _DAY, day + count * _DAY
    start = max(0, whole_number(request.GET.get("skip", "0")))
    accounts, end = Accounts(request.tenant), start + _POSTS_A_DAY[view]
    values = {
        "days": days_from(request.tenant, accounts, first, days=count, shown=slice(start, end)),
        "accounts": accounts.connected,
        "may_move": request.actor.has(Role.APPROVER),
    }
    paging = {"view": view, "day": day, "today": today, "earlier": earlier, "later": later, "end": end}
    return show(request, "calendar", "calendar", values | paging)


@page
def move(request: Visit, number: int) -> HttpResponse:
    post = find(request.chat_id, number)
    if request.method == "POST":
        return _move(request, post, whole_number(request.POST.get("revision")))
    rights.require(rights.Right.CONSENT, post)
    at = min(week.times_to_move(post).values())
    values: dict[str, object] = {"post": post, "at": at, "places": post.connections}
    try:
        if "swap" in request.GET:
            other = find(request.chat_id, whole_number(request.GET["swap"]))
            values |= {"other_at": min(week.times_to_move(other).values()), "other": other}
        values["when"] = times.asked_time(request, same_hour_as=at)
    except InvalidInput as error:
        values["bad_time"] = str(error)
    # From a few days before it, so that there are places on both sides.
    first = max(timezone.localdate(), timezone.localdate(at) - 3 * _DAY)
    days = days_from(request.tenant, post.accounts, first, days=_DAYS_TO_MOVE_IN, shown=slice(_MOST_PLACES))
    wanted = {post.account_of(each) for each in post.waiting}
    free = [slot for day in days for slot in day.free if wanted <= set(slot.accounts)]
    others = [entry for day in days for entry in day.entries if entry.can_move and entry.draft_id != post.draft.pk]
    return show(request, "move", "calendar", values | {"free": free[:_MOST_PLACES], "others": others[:_MOST_PLACES]})


def _move(request: Visit, post: Selection, revision: int) -> HttpResponse:
    form, was = request.POST, min(week.times_to_move(post).values())
    if "other" in form:
        other = whole_number(form["other"]), whole_number(form.get("other_revision"))
        week.swap(request.tenant, (post.number, revision), other)
        back = {"other": other[0], "other_revision": find(request.chat_id, other[0]).revision}
    else:
        week.move(request.tenant, post.number, revision, to=times.moment_ahead(form.get("to")))
        back = {"to": int(was.timestamp())}
    moved = find(request.chat_id, post.number)
    at = timezone.localtime(min(week.times_to_move(moved).values()))
    text = f"Moved to {at:%a} {at.day} {at:%b, %H:%M}."
    # One time cannot put back accounts that each had their own.
    can_undo = "other" in form or len(set(week.times_to_move(post).values())) == 1
    return go(
        request, _week_with(at.date()), text, undo=can_undo and undo(request.path, revision=moved.revision, **back)
    )


def _week_with(day: date) -> str:
    today = timezone.localdate()
    return f"{reverse('web:calendar')}?from={day - (day - today).days % 7 * _DAY}"
