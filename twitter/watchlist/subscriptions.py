"""Taking in a feed reader's subscriptions, and handing them back."""

from collections.abc import Mapping
from typing import NamedTuple

from tenants.context import Context
from twitter.models import Offer
from twitter.sources import SITES
from twitter.sources.base import HasFeed
from twitter.sources.feeds import opml
from twitter.watchlist.adding import Watched
from twitter.watchlist.watching import sources_of, watch


class Imported(NamedTuple):
    total: int
    watched: Watched
    retry: Offer | None  # it keeps the feeds that failed


def import_feeds(context: Context, feeds: Mapping[str, str]) -> Imported:
    """`feeds` has each address with its folder's name."""
    watched = watch(context, "", feeds=feeds)
    if not (failed := {address: feeds[address] for address, _ in watched.failed}):
        return Imported(len(feeds), watched, None)
    sealed = Offer.seal(context.chat_id, failed)
    retry = Offer.objects.for_chat(context.chat_id).create(kind=Offer.Kind.RETRY, count=len(failed), sealed=sealed)
    return Imported(len(feeds), watched, retry)


def failed_import(chat_id: int, offer_id: int) -> Offer:
    return Offer.objects.for_chat(chat_id).get(pk=offer_id, kind=Offer.Kind.RETRY)


def retry_import(context: Context, offer_id: int) -> Imported:
    return import_feeds(context, failed_import(context.chat_id, offer_id).unseal())


def export_feeds(chat_id: int) -> bytes:
    """Every source that a feed reader could read too, as OPML. A private feed's address has its key."""
    sites = {kind: site for kind, site in SITES.items() if isinstance(site, HasFeed)}
    sources = sources_of(chat_id).filter(kind__in=sites, is_private=False).select_related("folder")
    return opml.write(
        opml.Subscription(sites[each.kind].feed_of(each.address), each.handle, each.page_url, str(each.folder or ""))
        for each in sources.order_by("handle")
        if each.address
    )
