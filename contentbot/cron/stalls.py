"""Telling a user of work that has not moved for hours, whatever the cause, and again when it moves."""

from collections import defaultdict
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from contentbot.cron.models import CycleRun
from contentbot.cron.work import State, Survey, Work
from publishing.mentions.collecting import note_unread
from tenants.models import Problem, Tenant
from tenants.outbox import notify
from tenants.problems import problems_of

TELL_AFTER = timedelta(hours=3)
# Two cycles, and a little more.
OVERDUE_AFTER = timedelta(minutes=35)
_MAX_NAMES = 5
_MAY_STALL = {"left_over", "wanted_drafts", "queue", "videos"}
_STALL = Problem.Kind.STALL
_NO_CYCLE = "The regular check of your work is not finishing. Tell this bot’s operator."


def review_after(run: CycleRun, at_start: set[str], *, previous: datetime | None) -> None:
    """Review a user after their cycle. While all seems well, once an hour is enough."""
    is_new_hour = previous is not None and previous.timestamp() // 3600 != run.started_at.timestamp() // 3600
    if "trouble" in at_start or not run.ok or (is_new_hour and at_start & _MAY_STALL):
        errors = {step["name"]: step["error"] for step in run.steps if step["error"]}
        _review(run.chat_id, errors=errors, read_since=run.started_at)


def review_unserved(chat_id: int) -> None:
    """Review a user whose cycles die, or never start."""
    _review(chat_id, errors={"cycle": _NO_CYCLE}, read_since=timezone.now() - OVERDUE_AFTER)
    note_unread(chat_id, _NO_CYCLE)


def _review(chat_id: int, *, errors: dict[str, str], read_since: datetime) -> None:
    working = Tenant.objects.working().filter(pk=chat_id)
    if not (tenant := working.first()):
        return
    known = set(problems_of(chat_id, _STALL).values_list("reason", "subject"))
    work = list(Survey(tenant, known=known, errors=errors, read_since=read_since))
    if known or any(each.state == State.DUE for each in work):
        with transaction.atomic():
            # A cycle and the coordinator may review one user at once.
            if working.select_for_update().first():
                _compare(chat_id, work)


def _compare(chat_id: int, work: list[Work]) -> None:
    rows = problems_of(chat_id, _STALL)
    unmatched = {(stall.reason, stall.subject): stall for stall in rows.all()}
    unmoved: dict[Work, Problem] = {}
    moving, new = [], []
    for each in work:
        key = each.kind, each.object_id
        stall = unmatched.get(key)
        if stall and stall.position == each.position:
            if each.state == State.DUE or (each.state == State.RESTING and stall.told_at):
                unmoved[each] = unmatched.pop(key)
            continue
        if stall and stall.told_at:
            moving.append(each)
        if each.state == State.DUE:
            new.append(Problem(kind=_STALL, reason=each.kind, subject=each.object_id, position=each.position))
    rows.filter(pk__in=[stall.pk for stall in unmatched.values()]).delete()
    rows.bulk_create(new)
    if moving:
        notify(chat_id, "moving_again", groups=_grouped(moving))
    _tell_stalled(chat_id, unmoved)


def _tell_stalled(chat_id: int, unmoved: dict[Work, Problem]) -> None:
    heard = {(stall.reason, stall.message) for stall in unmoved.values() if stall.told_at}
    long_ago = timezone.now() - TELL_AFTER
    stalled = [each for each, stall in unmoved.items() if not stall.told_at and stall.since <= long_ago]
    for each in stalled:
        unmoved[each].told_at, unmoved[each].message, unmoved[each].about = timezone.now(), each.cause, each.name
    problems_of(chat_id, _STALL).bulk_update([unmoved[each] for each in stalled], ["told_at", "message", "about"])
    if news := [each for each in stalled if (each.kind, each.cause) not in heard]:
        notify(chat_id, "stalled", groups=_grouped(news), hours=TELL_AFTER // timedelta(hours=1))


def _grouped(work: list[Work]) -> list[dict[str, object]]:
    by_kind = defaultdict(list)
    for each in work:
        by_kind[each.kind].append(each)
    return [
        {
            "kind": kind,
            "count": len(group),
            "names": [each.name for each in group[:_MAX_NAMES] if each.name],
            "more": max(0, len(group) - _MAX_NAMES),
            "causes": list(dict.fromkeys(each.cause for each in group if each.cause))[:_MAX_NAMES],
        }
        for kind, group in by_kind.items()
    ]
