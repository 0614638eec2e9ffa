"""The queue as a week, and moving posts about in it. A move changes the time of a consent, and nothing else."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from publishing.copies import copies_of, is_touched
from publishing.models import Draft
from publishing.scheduling import queued_posts, slots_of, taken_times
from publishing.slots import Slot
from publishing.states import Stale, give_consent, locked
from tenants.clock import resolve_local
from tenants.connections import Accounts
from tenants.errors import InvalidInput
from tenants.models import Tenant

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Day:
    date: date
    posts: list[Draft]  # the first few
    more: int
    free: list[datetime]


def week_from(tenant: Tenant, first: date, *, posts_a_day: int) -> list[Day]:
    """List seven days, each with its posts and the user's slots that are still free."""
    days = [first + timedelta(days=ahead) for ahead in range(7)]
    start, end = (resolve_local(datetime.combine(day, time.min), tenant.zone).at for day in (first, days[-1] + _DAY))
    ids = defaultdict(list)
    for pk, at in (
        queued_posts(tenant.chat_id).filter(scheduled_at__range=(start, end)).values_list("pk", "scheduled_at")
    ):
        assert at
        ids[at.astimezone(tenant.zone).date()].append(pk)
    shown = [pk for day in days for pk in ids[day][:posts_a_day]]
    posts = Draft.objects.for_chat(tenant.chat_id).prefetch_related("parts").in_bulk(shown)
    taken, slots = taken_times(tenant.chat_id), slots_of(tenant)
    return [
        Day(
            day,
            [posts[pk] for pk in ids[day][:posts_a_day] if pk in posts],
            len(ids[day][posts_a_day:]),
            _free_on(tenant, day, slots, taken),
        )
        for day in days
    ]


def posts_ahead(chat_id: int) -> QuerySet[Draft]:
    return queued_posts(chat_id).filter(scheduled_at__gt=timezone.now()).prefetch_related("parts")


def place_above(tenant: Tenant, draft: Draft) -> Draft | datetime | None:
    """Find what is just before it in the queue: another post, a free slot of its accounts, or nothing."""
    rows = _rows_to_move(tenant, draft)
    assert draft.scheduled_at
    previous = posts_ahead(tenant.chat_id).filter(scheduled_at__lt=draft.scheduled_at).last()
    accounts = [row.connection for row in rows if row.connection]
    slots = [slot for slot in slots_of(tenant, accounts[0]) if all(slot in slots_of(tenant, each) for each in accounts)]
    taken, last_day = taken_times(tenant.chat_id, on=accounts), draft.scheduled_at.astimezone(tenant.zone).date()
    after = previous.scheduled_at if previous and previous.scheduled_at else timezone.now()
    free = (at for back in range(8) for at in _free_on(tenant, last_day - back * _DAY, slots, taken))
    return max((at for at in free if after < at < draft.scheduled_at), default=previous)


def move(tenant: Tenant, draft_id: int, revision: int, *, to: datetime) -> None:
    """Move a scheduled post to a slot that was free when it was offered."""
    with locked(tenant.chat_id, draft_id, revision) as draft:
        accounts = [row.connection for row in _rows_to_move(tenant, draft) if row.connection]
        if to <= timezone.now() or to in taken_times(tenant.chat_id, apart_from=[draft.pk], on=accounts):
            raise InvalidInput("That slot is no longer free. See the /queue again.")
        give_consent(tenant, draft, to)


@transaction.atomic
def swap(tenant: Tenant, one: tuple[int, int], other: tuple[int, int]) -> None:
    """Give two scheduled posts, each an id and a revision, one another's times, account by account."""
    if one[0] == other[0]:
        raise Stale(one[0])
    times = {}
    for draft_id, revision in sorted([one, other]):
        with locked(tenant.chat_id, draft_id, revision) as draft:
            rows = _rows_to_move(tenant, draft)
            times[draft_id] = {row.connection_id or 0: row.scheduled_at for row in rows if row.scheduled_at}
    for (draft_id, _), (partner_id, _) in ((one, other), (other, one)):
        with locked(tenant.chat_id, draft_id) as draft:
            give_consent(tenant, draft, min(times[partner_id].values()), times=times[partner_id])


def _rows_to_move(tenant: Tenant, draft: Draft) -> list[Draft]:
    """The user does not see the post here, so each row must have consent that still holds as it was given."""
    rows = [draft] if draft.connection_id else list(copies_of(draft).exclude(status__in=Draft.FINISHED))
    accounts, now = Accounts(tenant), timezone.now()
    for row in rows:
        row.connection = accounts[row.connection_id or 0]
    if not rows or not all(
        row.status == Draft.Status.SCHEDULED
        and row.consent_revision == row.revision
        and row.scheduled_at
        and row.scheduled_at > now
        and row.connection in accounts.connected
        and not is_touched(row)
        for row in rows
    ):
        raise InvalidInput("That post is no longer simply waiting for its time. Open it from the /queue or /drafts.")
    return rows


def _free_on(tenant: Tenant, day: date, slots: list[Slot], taken: set[datetime]) -> list[datetime]:
    clocks = (time(slot.hour, slot.minute) for slot in slots if slot.weekday == day.weekday())
    moments = {resolve_local(datetime.combine(day, clock), tenant.zone).at for clock in clocks}
    return sorted(at for at in moments - taken if at > timezone.now())
