"""What became of a post. Answered from stored rows alone, so asking is free."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import takewhile

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from tenants.clients.x.objects import id_time
from tenants.models import Tenant
from twitter.digests.copies import other_copies, told_among
from twitter.digests.waiting import RECENT
from twitter.models import Item, Source, Tweet, TwitterAccount
from twitter.polling.readers import reader_of
from twitter.sources.text import bare_link
from twitter.sources.web import path_of
from twitter.sources.x.cursor import has_passed
from twitter.sources.x.handles import PostLink
from twitter.watchlist.source_status import Halt, Reading
from twitter.watchlist.watching import sources_of

NEAR_MISS_POINTS = 2
_COMING = (Item.Status.PICKED, Item.Status.ANNOUNCED, Item.Status.OWN)


@dataclass(frozen=True)
class Fate:
    """`name` is a stored item's status, or why there is none."""

    name: str
    source: Source | None = None
    item: Item | None = None
    suspects: Sequence[Source] = ()  # where the link could be from any of several sources
    copies: Sequence[Item] = ()  # of the item, in the user's other sources

    @property
    def is_waiting(self) -> bool:
        return self.name in (Item.Status.UNLINKED, Item.Status.SETTLING, Item.Status.PENDING, Item.Status.PICKED)


def find_tweet(chat_id: int, post_id: int) -> Item | None:
    return Tweet.objects.for_chat(chat_id).filter(Q(article=str(post_id)) | Q(version=str(post_id))).first()


def explain(tenant: Tenant, link: PostLink, *, held_back: Decimal) -> Fate:
    """For a post on X, whose id says when it was posted."""
    if item := find_tweet(tenant.chat_id, link.id):
        return _fate_of(item)
    watched = TwitterAccount.objects.for_chat(tenant.chat_id).filter(is_removed=False)
    source = watched.filter(handle__iexact=link.handle or "").first()
    if source is None:
        return Fate("not_watched" if link.handle else "no_author")
    if id_time(link.id) < source.watch_from:
        return Fate("before_watching", source)
    if has_passed(source, link.id):
        return Fate("left_out", source)
    return Fate(_why_unread(tenant, source, held_back=held_back) or "not_yet", source)


def explain_link(tenant: Tenant, link: str) -> Fate:
    stored_as = {each: reader_of(each.kind).stored_link(link, each) for each in sources_of(tenant.chat_id)}
    for form in {link, *filter(None, stored_as.values())}:
        if item := _stored_at(tenant.chat_id, form):
            return _fate_of(item)
    if item := _by_author(tenant.chat_id, link):
        return _fate_of(item)
    likely = _likeliest(link, [each for each, form in stored_as.items() if form])
    if len(likely) != 1:
        return Fate("which_source" if likely else "no_source", suspects=likely)
    return Fate(_why_unread(tenant, likely[0], held_back=Decimal(0)) or "not_seen", likely[0])


def explain_item(chat_id: int, item_id: int) -> Fate:
    return _fate_of(Item.objects.for_chat(chat_id).get(pk=item_id))


def near_misses(chat_id: int) -> QuerySet[Item]:
    """An article that another source passed was not missed, and one that several failed is listed once."""
    items = Item.objects.for_chat(chat_id)
    near = items.filter(status=Item.Status.LOW, scored_at__gte=timezone.now() - RECENT).filter(
        score__gte=F("source__threshold") - NEAR_MISS_POINTS, source__is_removed=False
    )
    passed = items.filter(article=OuterRef("article"), status__in=_COMING)
    earlier = near.filter(article=OuterRef("article"), pk__lt=OuterRef("pk"))
    missed = near.filter(~Exists(passed), ~Exists(earlier))
    return missed.select_related("source").order_by("-score", "-posted_at", "-pk")


def _fate_of(found: Item) -> Fate:
    """That of the copy which got furthest."""
    item = found.head or found
    copies = [item, *other_copies(item.chat_id, [item]).get(item.article, ())]
    waiting = (copy for status in (Item.Status.PICKED, Item.Status.PENDING) for copy in copies if copy.status == status)
    best = told_among(copies) or next(waiting, None) or next((copy for copy in copies if copy.score), item)
    return Fate(best.status, best.source, best, copies=[copy for copy in copies if copy != best])


def _stored_at(chat_id: int, link: str) -> Item | None:
    """A fragment may be a place on the item's page, as `#comments` is, or all that tells a feed's items apart."""
    bare = bare_link(link)
    page, _, fragment = bare.partition("#")
    alike = Item.objects.for_chat(chat_id).filter(link__icontains=page.partition("?")[0]).order_by("pk")
    by_link = {bare_link(stored): pk for pk, stored in alike.values_list("pk", "link").iterator()}
    on_page = [pk for stored, pk in by_link.items() if stored.partition("#")[0] == page]
    only = on_page[0] if len(on_page) == 1 and not fragment else 0
    return alike.filter(pk=by_link.get(bare) or by_link.get(page) or only).first()


def _by_author(chat_id: int, link: str) -> Item | None:
    """A post from a topic may be stored under its author's id, while the link has their handle."""
    *folders, post_id = path_of(link)[1] or [""]
    return Item.objects.for_chat(chat_id).filter(author__in=folders, link__endswith=f"/{post_id}").first()


def _likeliest(link: str, sources: list[Source]) -> list[Source]:
    """Of the sources on the link's site, those whose own addresses share the most folders with it."""
    shared = {each: max(_shared_folders(link, own) for own in (each.page_url, each.address)) for each in sources}
    most = max(shared.values(), default=0)
    return sorted((each for each in sources if shared[each] == most), key=lambda each: not each.last_error)


def _shared_folders(link: str, other: str) -> int:
    pairs = zip(path_of(link)[1], path_of(other)[1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _why_unread(tenant: Tenant, source: Source, *, held_back: Decimal) -> Halt | None:
    halt = Reading(tenant, held_back=held_back).halt_of(source)
    # As a fate, "muted" is said of an item that had been read.
    return Halt.PAUSED if halt == Halt.MUTED else halt
