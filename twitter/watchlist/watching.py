"""Which sources a user watches, and how."""

import re
from collections.abc import Mapping
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone

from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.models import Problem, Tenant
from tenants.parsing.validation import number_between, within
from tenants.problems import problems_of
from twitter.digests.waiting import apply_thresholds, unmute
from twitter.models import Source
from twitter.models.sources import RUNNING, fresh_start
from twitter.polling import shared_feeds
from twitter.polling.readers import BILLED, TOPICS
from twitter.sources.feeds.site import KIND as FEED
from twitter.watchlist.adding import NOT_ANYONES_OWN, Adding, Watched
from twitter.watchlist.naming import sort_names
from twitter.watchlist.offers import previews_of
from twitter.watchlist.thresholds import inherit_thresholds

MAX_SETTING_LENGTH = 200
MAX_HASHTAGS = 3
# A place that was marked any later would pass over news. The next cycle then goes by dates.
_JUST_NOW = timedelta(seconds=30)

# Sent with a `chat_id`, whoever did the resuming. Its receiver has `mark_places` run as a job.
feeds_resumed = Signal()


def sources_of(chat_id: int) -> QuerySet[Source]:
    return Source.objects.for_chat(chat_id).filter(is_removed=False)


def rows_of(*sources: Source) -> QuerySet[Source]:
    """They are all one user's, and there is at least one."""
    return Source.objects.for_chat(sources[0].chat_id).filter(pk__in=[source.pk for source in sources])


def watch(
    context: Context,
    text: str,
    *,
    threshold: int | None = None,
    auto_approve: bool | None = None,
    feeds: Mapping[str, str] | None = None,
    catch_up: bool = False,
    words_are_handles: bool = False,
    is_mine: bool = False,
) -> Watched:
    """Watch, from now, every source named in the text or in `feeds`. One that fails does not stop the others.

    Settings that are given apply to those already watched too. Only the text brings back one that was paused or
    removed. `feeds` has each address with its folder's name, if any. For `words_are_handles`, see `sort_names`.
    """
    adding = Adding(context, _options(threshold, auto_approve, is_mine=is_mine))
    named = sort_names(text, words_are_handles=words_are_handles)
    imported = {address: folder for address, folder in (feeds or {}).items() if address not in named.addresses}
    named.addresses = list(dict.fromkeys([*named.addresses, *imported]))
    if not any(vars(named).values()):
        raise InvalidInput("Name at least one source, such as @nasa or blog.rust-lang.org.")
    adding.look_up(named, imported=imported)
    return adding.save(catch_up=catch_up)


def accept_offer(
    context: Context,
    offer_id: int,
    *,
    threshold: int | None = None,
    auto_approve: bool | None = None,
    catch_up: bool = False,
) -> Watched:
    """Watch the sources of a preview."""
    offers = previews_of(context.chat_id)
    offer = offers.get(pk=offer_id)
    adding = Adding(context, _options(threshold, auto_approve, is_mine=offer.is_mine))
    adding.look_up_offer(offer)
    watched = adding.save(catch_up=catch_up)
    offers.filter(pk=offer_id).update(accepted_at=timezone.now())
    return watched


def pause(*sources: Source) -> None:
    _adjust(*sources, is_paused=True, is_paused_with_folder=False)


@transaction.atomic
def resume(*sources: Source) -> None:
    for source in sources:
        start_from_now(rows_of(source).filter(is_paused=True), **RUNNING)
        unmute(source)
    if sources:
        _ask_for_places(sources[0].chat_id)


def remove(*sources: Source) -> None:
    _adjust(*sources, is_paused=True, is_removed=True)


@transaction.atomic
def resume_user(tenant: Tenant, **lifted: object) -> None:
    """Lift one of the things that stop a user, such as `paused_at=None`. What was posted meanwhile is not bought."""
    was_working, was_restored = tenant.is_working, tenant.restored_at
    tenant.change(**lifted)
    if was_restored and not tenant.restored_at:
        start_from_now(Source.objects.for_chat(tenant.chat_id).filter(kind__in=BILLED))
    if tenant.is_working and not was_working:
        start_from_now(Source.objects.for_chat(tenant.chat_id))
        problems_of(tenant.chat_id, Problem.Kind.STALL).delete()
        _ask_for_places(tenant.chat_id)


def feeds_just_resumed(chat_id: int) -> QuerySet[Source]:
    feeds = sources_of(chat_id).filter(kind=FEED, is_paused=False)
    return feeds.filter(watch_from__gte=timezone.now() - _JUST_NOW).exclude(cursor__has_key="after")


def _ask_for_places(chat_id: int) -> None:
    if feeds_just_resumed(chat_id).exists():
        feeds_resumed.send(Source, chat_id=chat_id)


def mark_places(context: Context) -> None:
    """Note where each resumed feed stands. Items with no date cannot be told from newer ones in any other way."""
    sources = list(feeds_just_resumed(context.chat_id))
    feeds = shared_feeds.refresh(context, sources)
    for source in sources:
        feed = feeds[source.feed_id or 0]
        if shared_feeds.is_new_to(source, feed) and not feed.error:
            row = feeds_just_resumed(context.chat_id).filter(pk=source.pk, watch_from=source.watch_from)
            row.update(cursor={"after": feed.last_number}, last_polled_at=timezone.now())


def start_from_now(sources: QuerySet[Source], **also: object) -> None:
    sources.update(**fresh_start(), **also)


@transaction.atomic
def set_default_threshold(tenant: Tenant, value: str | int) -> None:
    """For every source that has no threshold of its own or from its folder, now and later."""
    tenant.change(default_threshold=parse_threshold(value))
    inherit_thresholds(tenant.chat_id)


@transaction.atomic
def set_threshold(value: str | int | None, *sources: Source) -> None:
    """With no value, they follow their folder or the user's default again."""
    if value is not None:
        _adjust(*sources, threshold=parse_threshold(value), has_own_threshold=True)
    elif sources:
        rows_of(*sources).update(has_own_threshold=False)
        inherit_thresholds(sources[0].chat_id)


def configure(source: Source, setting: str, value: str | int) -> None:
    cleaned: object
    match setting:
        case "threshold":
            set_threshold(value, source)
            return
        case "is_mine" if source.is_private and not value:
            raise InvalidInput("I read a private repository only as your own. You can pause or remove it.")
        case "is_mine" if source.kind in TOPICS and value:
            raise InvalidInput(NOT_ANYONES_OWN)
        case "auto_approve" | "use_picture" | "is_mine":
            cleaned = bool(value)
        case "tone" | "language":
            cleaned = within(str(value), MAX_SETTING_LENGTH)
        case "hashtags":
            cleaned = parse_hashtags(str(value))
        case _:
            raise InvalidInput("Sources have no such setting.")
    rows_of(source).update(**{setting: cleaned})


def parse_threshold(value: str | int) -> int:
    return number_between(value, 1, 10, what="A threshold")


def parse_hashtags(text: str) -> str:
    tags = list(dict.fromkeys(re.findall(r"[^\s#,;]+", within(text, MAX_SETTING_LENGTH // 2))))
    if len(tags) > MAX_HASHTAGS or any(re.search(r"[@$./:]", tag) for tag in tags):
        raise InvalidInput(f"Give up to {MAX_HASHTAGS} hashtags, such as #python #django.")
    return " ".join(f"#{tag}" for tag in tags)


def _options(threshold: int | None, auto_approve: bool | None, *, is_mine: bool) -> dict[str, object]:
    options: dict[str, object] = {} if auto_approve is None else {"auto_approve": auto_approve}
    if threshold is not None:
        options |= {"threshold": parse_threshold(threshold), "has_own_threshold": True}
    return options | ({"is_mine": True} if is_mine else {})


@transaction.atomic
def _adjust(*sources: Source, **fields: object) -> None:
    """Change a setting that the items already waiting have to obey."""
    if sources:
        rows_of(*sources).update(**fields)
        apply_thresholds(sources[0].chat_id)
