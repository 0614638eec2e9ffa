"""The sources that a user watches, their folders, and offers of more."""

import re
from collections.abc import Sequence

from django.core.paginator import Paginator

from contentbot.bot.outbox.markup import clip
from contentbot.bot.outbox.messages import Values, screen
from publishing.standing import Standing
from tenants.billing.ledger import x_price
from tenants.llm.model_choice import has_model, takes_attachments
from tenants.models import Tenant
from twitter.models import Folder, Offer, Source
from twitter.polling.readers import KINDS, TOPICS, is_billed
from twitter.watchlist.finding import NAME_SHOWN, search_sources, tell_apart
from twitter.watchlist.folders import folders_of
from twitter.watchlist.offers import handles_in, price_of
from twitter.watchlist.source_status import Halt
from twitter.watchlist.topics import topic_offers
from twitter.watchlist.watching import sources_of

PAGE_SIZE = 10
# A search has no pages, because a button cannot carry its words.
MOST_FOUND = 20
MOST_FOLDERS_OFFERED = 20
_MARKS = {None: "", Halt.MUTED: "⏸ ", Halt.PAUSED: "⏸ ", Halt.PACED: "⏳ "}


@screen("sources")
def sources(user: Tenant, *, page: int = 1) -> Values:
    return _listing(user, search_sources(user.chat_id), page) | {"has_folders": _has_folders(user)}


@screen("sources_found")
def sources_found(user: Tenant, *, words: str) -> Values:
    return _listing(user, search_sources(user.chat_id, words), 1, size=MOST_FOUND)


@screen("folders")
def folders(user: Tenant, *, page: int = 1) -> Values:
    return {"page": Paginator(folders_of(user.chat_id), PAGE_SIZE).get_page(page)}


@screen("folder")
def folder(user: Tenant, *, folder_id: int, page: int = 1, **_: str) -> Values:
    inside = [source for source in search_sources(user.chat_id) if source.folder_id == folder_id]
    own_thresholds = sum(source.has_own_threshold for source in inside)
    values = {"folder": folders_of(user.chat_id).get(pk=folder_id), "own_thresholds": own_thresholds}
    return values | _listing(user, inside, page)


@screen("source")
def source(user: Tenant, *, source_id: int, menu: str = "main") -> Values:
    source = Source.objects.for_chat(user.chat_id).get(pk=source_id)
    reading, can_write = Standing(user).reading, has_model(user)
    return {
        "source": source,
        "menu": menu,
        "kind": KINDS[source.kind],
        "which": tell_apart(user.chat_id).get(source_id),
        "is_billed": is_billed(source),
        "is_topic": source.kind in TOPICS,
        "has_model": can_write,
        "can_look": is_billed(source) and takes_attachments(user) and can_write,
        "folders": folders_of(user.chat_id)[:MOST_FOLDERS_OFFERED],
        "reading": reading,
        "halt": reading.halt_of(source),
    }


@screen("archive_listed")
@screen("items_skipped")
@screen("ask_source_text")
def about_source(user: Tenant, *, source_id: int, **_: object) -> Values:
    return {"source": sources_of(user.chat_id).get(pk=source_id)}


@screen("muted")
def muted(user: Tenant, *, source_id: int, **_: str) -> Values:
    source = Source.objects.for_chat(user.chat_id).get(pk=source_id)
    return {"source": source, "is_billed": is_billed(source)}


@screen("ask_handles")
def ask_handles(user: Tenant) -> Values:
    return {"lookup_price": x_price("user_read"), "post_price": x_price("post_read")}


@screen("offer")
def offer(user: Tenant, *, offer_id: int) -> Values:
    offer = Offer.objects.for_chat(user.chat_id).get(pk=offer_id)
    return {"offer": offer, "price": price_of(offer), "names": handles_in(offer), "post_price": x_price("post_read")}


@screen("topic")
def topic(user: Tenant, *, offer_id: int) -> Values:
    offer = topic_offers(user.chat_id).get(pk=offer_id)
    return {"offer": offer, "could_be_handle": bool(re.fullmatch(r"\w{1,15}", offer.title, re.ASCII))}


@screen("feeds_imported")
def feeds_imported(user: Tenant, *, total: int, retry_id: int | None, **lists: list[object]) -> Values:
    repeats = total - sum(map(len, lists.values()))
    return {"repeats": repeats, "failed_count": len(lists["failed"]), "has_folders": _has_folders(user)}


def _listing(user: Tenant, sources: Sequence[Source], page: int, *, size: int = PAGE_SIZE) -> Values:
    shown, standing, which = Paginator(sources, size).get_page(page), Standing(user), tell_apart(user.chat_id)
    halts = {source: standing.reading.halt_of(source) for source in shown}
    rows = [(each, _label(each, which.get(each.pk)), halt, _MARKS.get(halt, "⚠️ ")) for each, halt in halts.items()]
    return {"page": shown, "rows": rows, "standing": standing}


def _label(source: Source, which: str | None) -> str:
    return f"{clip(str(source), NAME_SHOWN // 2)} ({which})" if which else clip(str(source), NAME_SHOWN)


def _has_folders(user: Tenant) -> bool:
    return Folder.objects.for_chat(user.chat_id).exists()
