"""How a user's posts have done, by week, account, hour and source. A reaction is a like, reply, repost or quote."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from statistics import mean, median
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import urlsplit

from django.utils import timezone

from publishing.models import Draft
from publishing.results.published import Numbers, published_rows
from publishing.schedule.scheduling import slots_of
from tenants.connections import Accounts
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant
from twitter.models import Item, Source

WEEKS = 8
MIN_POSTS_FOR_SLOTS = 20
MIN_POSTS_AN_HOUR = 4
# An hour is suggested if its typical post does this much better than that of the other hours.
_BETTER = 1.5
_MOST_HOURS = 3

K = TypeVar("K")


@dataclass(frozen=True)
class Result(Generic[K]):
    key: K
    posts: int
    reactions: int

    @property
    def average(self) -> float:
        return self.reactions / self.posts if self.posts else 0


@dataclass(frozen=True)
class Stats:
    """A post counts once however many accounts it went to. Answers and follow-ups are left out."""

    posts: int
    unmeasured: int
    weeks: list[Result[date]]
    accounts: list[Result[Connection]]
    hours: list[Result[int]]
    sources: list[Result[str]]  # the best first; the user's own words have no name
    best_posts: list[Result[int]]  # by the id of their drafts
    measured_at: datetime | None  # the latest reading
    can_judge_hours: bool
    best_hours: list[Result[int]]


class _Row(NamedTuple):
    post_id: int
    connection: Connection
    at: datetime  # local
    source: str
    reactions: int


def stats_of(tenant: Tenant) -> Stats:
    today, accounts = timezone.now().astimezone(tenant.zone).date(), Accounts(tenant)
    mondays = [_monday_of(today) - timedelta(weeks=back) for back in reversed(range(WEEKS))]
    start = datetime.combine(mondays[0], datetime.min.time(), tenant.zone)
    recent = published_rows(tenant.chat_id).filter(published_at__gte=start)
    posted = list(
        recent.filter(draft__reply_url="").select_related("draft").defer("draft__source_text", "draft__model_text")
    )
    name_of = _source_names(tenant.chat_id, [delivery.draft for delivery in posted])
    rows = [
        _Row(each.draft_id, accounts[each.connection_id], at, name_of(each.draft), numbers.reactions)
        for each in posted
        if (numbers := Numbers.of(each.metrics)) and each.published_at
        for at in [each.published_at.astimezone(tenant.zone)]
    ]
    posts = len({row.post_id for row in rows})
    weeks = {result.key: result for result in _results(rows, lambda row: _monday_of(row.at.date()))}
    hours = sorted(_results(rows, lambda row: row.at.hour), key=lambda result: result.key)
    tried = [hour for hour in hours if hour.posts >= MIN_POSTS_AN_HOUR]
    can_judge = posts >= MIN_POSTS_FOR_SLOTS and len(tried) > 1
    return Stats(
        posts=posts,
        unmeasured=len({delivery.draft_id for delivery in posted}) - posts,
        weeks=[weeks.get(monday, Result(monday, 0, 0)) for monday in mondays],
        accounts=_results(rows, lambda row: row.connection),
        hours=hours,
        sources=_results(rows, lambda row: row.source),
        best_posts=_results(rows, lambda row: row.post_id),
        measured_at=max((each.measured_at for each in posted if each.measured_at), default=None),
        can_judge_hours=can_judge,
        best_hours=_best(rows, tried) if can_judge else [],
    )


def use_hours(tenant: Tenant, hours: Collection[int]) -> None:
    """Put the user's slots at these hours, on the days that have slots now."""
    if not hours or not set(hours) <= set(range(24)):
        raise InvalidInput("An hour is a number from 0 to 23.")
    days = sorted({slot.weekday for slot in slots_of(tenant)})
    tenant.change(slots=[[day, hour, 0] for day in days for hour in sorted(set(hours))])


def _results(rows: Sequence[_Row], key: Callable[[_Row], K]) -> list[Result[K]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    results = (
        Result(name, len({row.post_id for row in group}), sum(row.reactions for row in group))
        for name, group in groups.items()
    )
    return sorted(results, key=lambda result: -result.average)


def _best(rows: Sequence[_Row], tried: list[Result[int]]) -> list[Result[int]]:
    """Compare within each account and by medians, so that neither a larger following nor one hit decides."""
    usual = {
        connection: mean(row.reactions for row in rows if row.connection == connection) or 1
        for connection in {row.connection for row in rows}
    }
    shares = [(row.at.hour, row.reactions / usual[row.connection]) for row in rows]
    typical = {hour.key: median(share for at, share in shares if at == hour.key) for hour in tried}
    better = [
        hour for hour in tried if typical[hour.key] > _BETTER * median(share for at, share in shares if at != hour.key)
    ]
    best = sorted(better, key=lambda hour: -typical[hour.key])[:_MOST_HOURS]
    return sorted(best, key=lambda hour: hour.key)


def _source_names(chat_id: int, drafts: Sequence[Draft]) -> Callable[[Draft], str]:
    """A source is named as it is watched, and once its item has been purged, by its site."""
    watched = Source.objects.for_chat(chat_id).in_bulk()
    items = Item.objects.for_chat(chat_id).filter(article__in={each.source_article for each in drafts})
    by_article = {article: watched[pk] for article, pk in items.order_by("-pk").values_list("article", "source")}
    by_key = {source.key: source for source in watched.values()}

    def name_of(draft: Draft) -> str:
        source = by_article.get(draft.source_article) or by_key.get(draft.source_author)
        return str(source or urlsplit(draft.source_url).hostname or "")

    return name_of


def _monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())
