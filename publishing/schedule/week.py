"""The queue as a week, and moving posts about in it. A move changes the time of a consent, and nothing else."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from publishing.delivery.states import is_touched
from publishing.drafts.selection import Selection, Stale, locked
from publishing.models import Draft
from publishing.schedule.consent import move_consent
from publishing.schedule.scheduling import queue_of, queued_posts, slots_of, taken_times, times_of
from publishing.schedule.slots import Slot
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant
from tenants.parsing.clock import resolve_local

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Entry:
    """A post at one of its times."""

    at: datetime
    draft: Draft
    accounts: list[Connection]  # those that get it then


@dataclass(frozen=True)
class Day:
    date: date
    posts: list[Entry]  # the first few
    more: int
    free: list[datetime]


def week_from(tenant: Tenant, first: date, *, posts_a_day: int) -> list[Day]:
    """List seven days, each with its posts and the user's slots that are still free."""
    days = [first + timedelta(days=ahead) for ahead in range(7)]
    start, end = (resolve_local(datetime.combine(day, time.min), tenant.zone).at for day in (first, days[-1] + _DAY))
    times = defaultdict(list)
    in_week = queue_of(tenant.chat_id).filter(scheduled_at__range=(start, end))
    for at, draft_id in dict.fromkeys(in_week.values_list("scheduled_at", "draft")):
        assert at
        times[at.astimezone(tenant.zone).date()].append((at, draft_id))
    shown = [draft_id for day in days for _, draft_id in times[day][:posts_a_day]]
    posts = Draft.objects.for_chat(tenant.chat_id).prefetch_related("parts", "deliveries__connection").in_bulk(shown)
    taken, slots = taken_times(tenant.chat_id), slots_of(tenant)
    return [
        Day(
            day,
            [_entry(at, posts[pk]) for at, pk in times[day][:posts_a_day] if pk in posts],
            len(times[day][posts_a_day:]),
            _free_on(tenant, day, slots, taken),
        )
        for day in days
    ]


def entries_of(draft: Draft) -> list[Entry]:
    """A queued post at each of its times."""
    times = {each.scheduled_at for each in draft.chosen if each.scheduled_at and each.status in Draft.QUEUED}
    return [_entry(at, draft) for at in sorted(times)]


def free_slots_for(tenant: Tenant, selection: Selection, day: date) -> list[datetime]:
    """The slots on that day that all its accounts have, and that none of them has filled."""
    accounts = [selection.account_of(each) for each in selection.waiting]
    taken = taken_times(tenant.chat_id, apart_from=selection.chosen, on=accounts)
    return _free_on(tenant, day, _shared_slots(tenant, accounts), taken)


def posts_ahead(chat_id: int, *, before: datetime | None = None) -> QuerySet[Draft]:
    return queued_posts(chat_id).filter(Q(next_at__gt=timezone.now()), Q(next_at__lt=before) if before else Q())


def place_above(tenant: Tenant, selection: Selection) -> Draft | datetime | None:
    """Find what is just before it in the queue: another post, a free slot of its accounts, or nothing."""
    times = times_to_move(selection)
    own, now = min(times.values()), timezone.now()
    previous = posts_ahead(tenant.chat_id, before=own).last()
    slots = _shared_slots(tenant, list(times))
    taken, last_day = taken_times(tenant.chat_id, on=list(times)), own.astimezone(tenant.zone).date()
    after = previous.scheduled_at if previous and previous.scheduled_at else now
    free = (at for back in range(8) for at in _free_on(tenant, last_day - back * _DAY, slots, taken))
    return max((at for at in free if after < at < own), default=previous)


def move(tenant: Tenant, draft_id: int, revision: int, *, to: datetime) -> None:
    """Move a scheduled post to a slot that was free when it was offered."""
    with locked(tenant.chat_id, draft_id, revision) as selection:
        accounts = list(times_to_move(selection))
        if to <= timezone.now() or to in taken_times(tenant.chat_id, apart_from=selection.chosen, on=accounts):
            raise InvalidInput("That slot is no longer free. See the /queue again.")
        move_consent(tenant, selection, to)


@transaction.atomic
def swap(tenant: Tenant, one: tuple[int, int], other: tuple[int, int]) -> None:
    """Give two scheduled posts, each an id and a revision, one another's times, account by account."""
    if one[0] == other[0]:
        raise Stale(one[0])
    times = {}
    for draft_id, revision in sorted([one, other]):
        with locked(tenant.chat_id, draft_id, revision) as selection:
            times[draft_id] = {connection.pk: at for connection, at in times_to_move(selection).items()}
    for (draft_id, _), (partner_id, _) in ((one, other), (other, one)):
        with locked(tenant.chat_id, draft_id) as selection:
            move_consent(tenant, selection, min(times[partner_id].values()), times=times[partner_id])


def _entry(at: datetime, draft: Draft) -> Entry:
    due = [each.connection for each in draft.chosen if each.scheduled_at == at and each.status in Draft.QUEUED]
    return Entry(at, draft, sorted(due, key=lambda each: (each.connected_at, each.pk)))


def times_to_move(selection: Selection) -> dict[Connection, datetime]:
    """The user does not see the post here, so each delivery must have consent that still holds as it was given."""
    now = timezone.now()
    if not selection.unfinished or not all(
        each.status == Draft.Status.SCHEDULED
        and each.consent_revision == each.revision
        and (each.scheduled_at or now) > now
        and selection.accounts[each.connection_id].is_connected
        and not is_touched(each)
        for each in selection.unfinished
    ):
        raise InvalidInput("That post is no longer simply waiting for its time. Open it from the /queue or /drafts.")
    return times_of(selection, selection.unfinished)


def _shared_slots(tenant: Tenant, accounts: list[Connection]) -> list[Slot]:
    first, *others = [slots_of(tenant, each) for each in accounts] or [slots_of(tenant)]
    return [slot for slot in first if all(slot in each for each in others)]


def _free_on(tenant: Tenant, day: date, slots: list[Slot], taken: set[datetime]) -> list[datetime]:
    clocks = (time(slot.hour, slot.minute) for slot in slots if slot.weekday == day.weekday())
    moments = {resolve_local(datetime.combine(day, clock), tenant.zone).at for clock in clocks}
    return sorted(at for at in moments - taken if at > timezone.now())
