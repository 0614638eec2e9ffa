"""Days as a calendar shows them, in the user's zone: what went out, what waits, and the slots that are free."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta

from django.db.models import Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from publishing.models import Delivery, Draft, Part
from publishing.schedule.scheduling import slots_of
from tenants.connections import Accounts
from tenants.models import Connection, Tenant
from tenants.parsing.clock import resolve_local

_DAY = timedelta(days=1)


@dataclass
class Entry:
    """A post on all its accounts or, if their times or states differ, on one of them."""

    at: datetime
    status: str
    draft_id: int
    delivery_id: int
    accounts: list[Connection]
    is_whole: bool = True
    text: str = ""

    @property
    def number(self) -> int:
        return self.draft_id if self.is_whole else Delivery.FIRST_NUMBER + self.delivery_id

    @property
    def can_move(self) -> bool:
        return self.status == Draft.Status.SCHEDULED and self.at > timezone.now()


@dataclass
class FreeSlot:
    at: datetime
    accounts: list[Connection]


@dataclass
class Day:
    date: date
    count: int
    entries: list[Entry]  # the ones that were asked for
    free: list[FreeSlot] = field(default_factory=list)

    @property
    def more(self) -> int:
        return self.count - len(self.entries)

    @property
    def in_order(self) -> list[Entry | FreeSlot]:
        both: list[Entry | FreeSlot] = [*self.entries, *self.free]
        return sorted(both, key=lambda each: each.at)


def days_from(tenant: Tenant, accounts: Accounts, first: date, *, days: int, shown: slice) -> list[Day]:
    """`shown` says which of each day's posts are wanted. It takes the same few queries however many there are."""
    zone, dates = tenant.zone, [first + ahead * _DAY for ahead in range(days)]
    start, end = (resolve_local(datetime.combine(day, time.min), zone).at for day in (first, dates[-1] + _DAY))
    entries = _entries(tenant.chat_id, accounts, start, end)
    by_date = defaultdict(list)
    for entry in entries:
        by_date[entry.at.astimezone(zone).date()].append(entry)
    found = [Day(day, len(by_date[day]), by_date[day][shown]) for day in dates]
    _fill_in(tenant.chat_id, found)

    taken = {(entry.at, accounts.current(each.pk)) for entry in entries for each in entry.accounts}
    slots, now = {each: slots_of(tenant, each) for each in accounts.connected}, timezone.now()
    for day in found:
        free = defaultdict(list)
        for account, own in slots.items():
            clocks = (time(slot.hour, slot.minute) for slot in own if slot.weekday == day.date.weekday())
            for at in {resolve_local(datetime.combine(day.date, clock), zone).at for clock in clocks}:
                if at > now and (at, account) not in taken:
                    free[at].append(account)
        day.free = [FreeSlot(*slot) for slot in sorted(free.items())]
    return found


def _entries(chat_id: int, accounts: Accounts, start: datetime, end: datetime) -> list[Entry]:
    is_waiting = Q(status__in=Draft.UNDER_WAY, scheduled_at__gte=start, scheduled_at__lt=end)
    is_out = Q(status=Draft.Status.PUBLISHED, published_at__gte=start, published_at__lt=end)
    rows = Delivery.objects.for_chat(chat_id).filter(is_waiting | is_out)
    timed = rows.annotate(at=Coalesce("published_at", "scheduled_at")).order_by("at", "pk")
    entries: dict[tuple[object, ...], Entry] = {}
    for pk, draft_id, connection_id, status, at in timed.values_list("pk", "draft", "connection", "status", "at"):
        # Accounts that got a post at one time still got it seconds apart.
        key = draft_id, status, at.replace(second=0, microsecond=0)
        entries.setdefault(key, Entry(at, status, draft_id, pk, [])).accounts.append(accounts[connection_id])
    return list(entries.values())


def _fill_in(chat_id: int, days: list[Day]) -> None:
    """Give each entry its words, and part one that has only some of its post's waiting accounts."""
    drafts = {entry.draft_id for day in days for entry in day.entries}
    left = Delivery.objects.for_chat(chat_id).filter(draft__in=drafts, is_chosen=True, status__in=Draft.UNFINISHED)
    waiting: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for draft_id, connection_id, pk in left.values_list("draft", "connection", "pk"):
        waiting[draft_id][connection_id] = pk
    first_parts = Part.objects.for_chat(chat_id).filter(position=0)
    frozen = first_parts.filter(delivery__draft__in=drafts, delivery__is_frozen=True)
    own_words = dict(frozen.values_list("delivery", "text"))
    words = dict(first_parts.filter(draft__in=drafts).values_list("draft", "text"))
    for day in days:
        entries = [each for entry in day.entries for each in _parted(entry, waiting[entry.draft_id])]
        for entry in entries:
            entry.text = own_words.get(entry.delivery_id, words.get(entry.draft_id, ""))
        day.count, day.entries = day.more + len(entries), entries


def _parted(entry: Entry, waiting: dict[int, int]) -> list[Entry]:
    """A move is of a whole post or of one delivery, so an entry has to be one of the two."""
    if entry.status == Draft.Status.PUBLISHED or waiting.keys() <= {each.pk for each in entry.accounts}:
        return [entry]
    return [
        Entry(entry.at, entry.status, entry.draft_id, waiting[each.pk], [each], is_whole=False)
        for each in entry.accounts
        if each.pk in waiting
    ]
