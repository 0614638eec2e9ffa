"""Gathering picked items into one digest, when the user wants it."""

from datetime import datetime, time, timedelta

from django.core.paginator import Page, Paginator
from django.db import transaction
from django.db.models import Case, F, OrderBy, When
from django.utils import timezone

from tenants.context import Context
from tenants.events import Event, announce
from tenants.models import Notice, Tenant
from tenants.outbox import notify
from tenants.parsing.clock import resolve_local
from tenants.runtime.leases import Held
from twitter.digests.copies import by_article, fullest, other_copies, told_among
from twitter.digests.rechecking import drop_deleted
from twitter.digests.waiting import is_unwanted, recall, withdraw_unwanted
from twitter.digests.word_rules import sift_picked
from twitter.models import Digest, Item
from twitter.ranking.stories import name_stories
from twitter.sources.text import bare_link

BEST_FIRST: tuple[str | OrderBy, ...] = (
    *(F(field).desc(nulls_last=True) for field in ("score", "relevance")),
    *("posted_at", "version", "pk"),
)
_FOLLOWED_FIRST = Case(When(phrase="", then=1), default=0).asc()
# With no score to go by, the newest leads.
_AS_SHOWN: tuple[str | OrderBy, ...] = (
    _FOLLOWED_FIRST,
    *BEST_FIRST[:2],
    *(Case(When(score=None, then=field)).desc() for field in ("posted_at", "pk")),
    *BEST_FIRST[2:],
)
_TO_GATHER_BY = (
    *("status", "key", "article", "link", "story", "same_story_as_id", "posted_at", "fetched_at"),
    *("score", "scored_at", "ranked_on", "skips_threshold", "phrase"),
    *(f"source__{field}" for field in ("is_paused", "threshold", "kind", "is_person", "watch_from")),
)
# A feed may show an article long after its date. One found later than this has missed its digest.
_ARTICLE_GRACE = timedelta(hours=1)
# As many as an item has room to name.
MAX_ECHOES = 5


def make_digest(context: Context, lease: Held, *, is_asked_for: bool = False) -> int:
    """One that the user has just asked for waits neither for a digest time nor for quiet hours to end."""
    picked = _picked(context.chat_id)
    if any(map(is_unwanted, picked)):
        withdraw_unwanted(context.chat_id)
        picked = _picked(context.chat_id)
    now = timezone.now()
    if not is_asked_for:
        picked = _due(context.tenant, picked, now, read_at=context.started_at, read_before=context.previous_cycle_at)
    # A word may have been muted while they were being scored, or a source put in a folder since.
    has_sifted = bool(picked) and sift_picked(context.chat_id)
    if drop_deleted(context, picked) or has_sifted:
        # The user may also have muted some meanwhile.
        left = {item.pk for item in _picked(context.chat_id)}
        picked = [item for item in picked if item.pk in left]
    if not picked:
        return 0
    name_stories(context, picked)
    with lease.guarding():
        context.check_wanted()
        if not (articles := _untold_articles(context.chat_id, picked)):
            return 0
        picked = [copy for copies in articles for copy in copies]
        digest = Digest.objects.for_chat(context.chat_id).create()
        digest.notice = notify(context.chat_id, "digest", digest_id=digest.pk)
        digest.save(update_fields=["notice"])
        announce(context.chat_id, Event.DIGEST, digest.pk)
        items = Item.objects.for_chat(context.chat_id).filter(pk__in=[item.pk for item in picked])
        items.update(status=Item.Status.ANNOUNCED, announced_at=now, digest=digest)
        items.bulk_update(_fold(articles), ["same_story_as"])
    return len(articles)


def has_due_items(tenant: Tenant) -> bool:
    now = timezone.now()
    return bool(_due(tenant, _picked(tenant.chat_id), now, read_at=now, read_before=now))


def last_digest_time(tenant: Tenant, now: datetime) -> datetime | None:
    """The latest of the user's digest times that has come. None if they have none."""
    today = now.astimezone(tenant.zone).date()
    moments = (
        resolve_local(datetime.combine(day, time.fromisoformat(at)), tenant.zone).at
        for day in (today - timedelta(days=1), today)
        for at in tenant.digest_times
    )
    return max((moment for moment in moments if moment <= now), default=None)


def is_quiet_now(tenant: Tenant) -> bool:
    return _is_quiet(tenant, timezone.now())


def times_in_quiet_hours(tenant: Tenant) -> list[str]:
    return [at for at in tenant.digest_times if _is_quiet_at(tenant, time.fromisoformat(at))]


def hold_if_untimely(notice: Notice) -> bool:
    """Undo a digest that was delayed into quiet hours, or until its user stopped, and say so. Its items wait."""
    has_gone_quiet = _is_quiet(notice.chat, timezone.now()) and not _is_quiet(notice.chat, notice.created_at)
    if notice.chat.is_working and not has_gone_quiet:
        return False
    with transaction.atomic():
        recall(notice.chat_id, Item.objects.for_chat(notice.chat_id).filter(digest=notice.data["digest_id"]))
    return True


def find_digest(chat_id: int, digest_id: int) -> Digest:
    return Digest.objects.for_chat(chat_id).get(pk=digest_id)


def open_page(digest: Digest, size: int) -> tuple[Page[int], dict[Item, list[Item]]]:
    """The page that the message is at, and each item on it with the posts that echo its story."""
    items = Item.objects.for_chat(digest.chat_id)
    contents = list(items.filter(digest=digest.pk).order_by(*_AS_SHOWN).values_list("pk", "same_story_as"))
    page = Paginator([pk for pk, echo_of in contents if echo_of is None], size).get_page(digest.page)
    ids = [pk for pk, echo_of in contents if (echo_of or pk) in page.object_list]
    shown = sorted(items.filter(pk__in=ids).select_related("source"), key=lambda item: ids.index(item.pk))
    leads = (item for item in shown if item.same_story_as_id is None)
    return page, {lead: [item for item in shown if item.same_story_as_id == lead.pk] for lead in leads}


def refresh_digest_of(item: Item) -> None:
    """Have the message that announced this item edited in place, which raises no alert."""
    if item.digest_id is None:
        return
    data = {"digest_id": item.digest_id}
    waiting = Notice.objects.for_chat(item.chat_id).filter(status=Notice.Status.PENDING, tries=0)
    if not waiting.filter(kind__in=["digest", "digest_update"], data=data).exists():
        notify(item.chat_id, "digest_update", **data)


def _picked(chat_id: int) -> list[Item]:
    picked = Item.objects.for_chat(chat_id).filter(status=Item.Status.PICKED)
    # Most cycles pick nothing, and asking that costs a fifth of asking for the rows.
    if not picked.exists():
        return []
    return list(picked.select_related("source").only(*_TO_GATHER_BY).order_by(_FOLLOWED_FIRST, *BEST_FIRST))


def _untold_articles(chat_id: int, picked: list[Item]) -> list[list[Item]]:
    """Each article's copies, among them those that their own sources did not pick. Repeats are set aside."""
    others = other_copies(chat_id, picked)
    articles = []
    for article, copies in by_article(picked).items():
        if told := told_among(others.get(article, ())):
            repeats = Item.objects.for_chat(chat_id).filter(pk__in=[copy.pk for copy in copies])
            repeats.update(status=Item.Status.REPEAT, same_story_as=told)
        else:
            low = (copy for copy in others.get(article, ()) if copy.status == Item.Status.LOW)
            articles.append([*copies, *(copy for copy in low if not is_unwanted(copy))])
    return articles


def _fold(best_first: list[list[Item]]) -> list[Item]:
    """Point an article's copies at the fullest, and other sources' posts on a story at the best. Returns those."""
    stories: dict[str, list[Item]] = {}
    for copies in best_first:
        item = fullest(copies)
        # Two items that link to one page tell one story, with or without a model to say so.
        names = [name for name in (bare_link(item.link), item.story) if name]
        group = next((stories[name] for name in names if name in stories), [item])
        if len(group) > MAX_ECHOES:
            group = [item]
        elif group[0].source_id != item.source_id:
            item.same_story_as = group[0]
            group.append(item)
        stories |= dict.fromkeys(names, group)
        for copy in set(copies) - {item}:
            copy.same_story_as = item.same_story_as or item
    return [item for copies in best_first for item in copies if item.same_story_as_id]


def _due(
    tenant: Tenant, picked: list[Item], now: datetime, *, read_at: datetime, read_before: datetime | None
) -> list[Item]:
    """All of them at a digest time. Between times, only the urgent ones and others on the same stories."""
    if not picked or _is_quiet(tenant, now):
        return []
    if _is_time(tenant, picked, read_at=read_at, read_before=read_before):
        return picked
    urgent = {item for item in picked if tenant.urgent_score and (item.score or 0) >= tenant.urgent_score}
    stories = {item.story for item in urgent if item.story}
    return [item for item in picked if item in urgent or item.story in stories]


def _is_quiet(tenant: Tenant, moment: datetime) -> bool:
    return _is_quiet_at(tenant, moment.astimezone(tenant.zone).time())


def _is_quiet_at(tenant: Tenant, clock: time) -> bool:
    start, end = tenant.quiet_from, tenant.quiet_until
    if start is None or end is None:
        return False
    return (start <= clock < end) if start <= end else (clock >= start or clock < end)


def _is_time(tenant: Tenant, picked: list[Item], *, read_at: datetime, read_before: datetime | None) -> bool:
    """Whether a digest time had come when the sources were read, and some of these belong to it."""
    moment = last_digest_time(tenant, read_at)
    if moment is None or any(item.scored_at and item.scored_at <= moment for item in picked):
        return True
    made_before = [item for item in picked if item.source.watch_from <= item.posted_at <= moment]
    is_first_look = read_before is None or read_before < moment
    is_owed = any(
        is_first_look or item.source.is_person or item.fetched_at <= moment + _ARTICLE_GRACE for item in made_before
    )
    # Latecomers make no second digest for one time.
    return is_owed and not Digest.objects.for_chat(tenant.chat_id).filter(created_at__gte=moment).exists()
