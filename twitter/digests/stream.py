"""All that was picked, to read at leisure: the newest day first, and within a day the best first."""

from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.db.models import Q, QuerySet

from tenants.models import Tenant
from twitter.models import Item


class Place(NamedTuple):
    """Where an item stands. A page goes on from one of these, so it neither repeats nor skips as the stream grows."""

    day: int  # an ordinal, in the user's zone
    score: int
    relevance: float
    pk: int


class Stretch(NamedTuple):
    stories: dict[Item, list[Item]]  # each item, with the others that tell its story
    last: Place | None  # None at the end


def stretch_of(tenant: Tenant, *, size: int, after: Place | None = None, only: Q | None = None) -> Stretch:
    """With `only`, an item is shown even if its story is led by one that is left out."""
    items = Item.objects.for_chat(tenant.chat_id)
    picked = items.filter(
        status__in=[Item.Status.PICKED, Item.Status.ANNOUNCED], is_purged=False, source__is_removed=False
    )
    picked = picked.filter(only or Q(same_story_as=None))
    days, has_earlier = _whole_days(picked, tenant.zone, size=size, last_day=after and date.fromordinal(after.day))
    leads = [(place, others) for place, others in _folded(days, tenant.zone) if after is None or place < after]
    shown = dict(leads[:size])

    lead_of = {pk: place.pk for place, others in shown.items() for pk in others}
    ids = [place.pk for place in shown]
    rows = items.filter(Q(pk__in=[*ids, *lead_of]) | Q(pk__in=items.filter(same_story_as__in=ids).values("pk")))
    by_id = rows.select_related("source").defer("page_text").in_bulk()
    echoes = defaultdict(list)
    for pk, item in by_id.items():
        echoes[lead_of.get(pk, item.same_story_as_id)].append(item)
    stories = {by_id[pk]: echoes[pk] for pk in ids if pk in by_id}
    return Stretch(stories, min(shown) if shown and (has_earlier or len(leads) > size) else None)


def _whole_days(
    picked: QuerySet[Item], zone: ZoneInfo, *, size: int, last_day: date | None
) -> tuple[QuerySet[Item], bool]:
    """Select enough days to fill a page even if the first has been read, and say whether there are more."""
    older = picked
    if last_day:
        picked = picked.filter(posted_at__lt=_start_of(last_day + timedelta(days=1), zone))
        older = picked.filter(posted_at__lt=_start_of(last_day, zone))
    if (edge := older.order_by("-posted_at").values_list("posted_at", flat=True)[size : size + 1].first()) is None:
        return picked, False
    start = _start_of(edge.astimezone(zone).date(), zone)
    return picked.filter(posted_at__gte=start), picked.filter(posted_at__lt=start).exists()


def _folded(items: QuerySet[Item], zone: ZoneInfo) -> list[tuple[Place, list[int]]]:
    """A digest folds what it tells. What is still waiting for one is folded here, by article and story."""
    rows = items.values_list("posted_at", "score", "relevance", "pk", "article", "story", "status")
    placed = [
        (Place(at.astimezone(zone).toordinal(), score or 0, relevance or 0, pk), article, story, status)
        for at, score, relevance, pk, article, story, status in rows
    ]
    leads: dict[Place, list[int]] = {}
    told: dict[tuple[int, str], Place] = {}
    for place, article, story, status in sorted(placed, reverse=True):
        names = [(place.day, name) for name in (article, story if status == Item.Status.PICKED else "") if name]
        if lead := next((told[name] for name in names if name in told), None):
            leads[lead].append(place.pk)
        else:
            leads[place] = []
        told |= dict.fromkeys(names, lead or place)
    return list(leads.items())


def _start_of(day: date, zone: ZoneInfo) -> datetime:
    return datetime.combine(day, time.min, zone)
