"""Taking what is new in a user's free sources, and telling them of one that fails or comes back."""

import logging
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from tenants.clients.errors import Reason
from tenants.context import Context
from tenants.leases import Held
from tenants.outbox import notify
from twitter import sharing
from twitter.fetching import UNREADABLE
from twitter.models import PublicEntry, PublicFeed, TwitterAccount
from twitter.sources.base import MAX_NEW_ENTRIES, Entry
from twitter.storing import store_entries

logger = logging.getLogger(__name__)

# How far a network's clock may be behind ours.
_CLOCK_MARGIN = timedelta(hours=1)


def read_free_sources(context: Context, lease: Held, accounts: list[TwitterAccount]) -> int:
    """Returns the number of new items. A source's failure is recorded on it, and is not raised."""
    if not accounts:
        return 0
    feeds = sharing.refresh(context, accounts)
    pairs = [(account, feeds[account.feed_id or 0]) for account in accounts]
    with lease.guarding():
        new = sum(_take_alone(account, feed) for account, feed in pairs if _has_news(account, feed))
        _note_troubles(context.chat_id, pairs)
        # One that another job is still fetching has not been read, and that fetch will serve next time.
        read = [account.pk for account, feed in pairs if sharing.is_new_to(account, feed)]
        TwitterAccount.objects.for_chat(context.chat_id).filter(pk__in=read).update(last_polled_at=timezone.now())
    return new


def _has_news(account: TwitterAccount, feed: PublicFeed) -> bool:
    return account.cursor.get("after") != feed.last_number or _is_renamed(account, feed)


def _take_alone(account: TwitterAccount, feed: PublicFeed) -> int:
    """Whatever goes wrong becomes this source's trouble, and its entries wait for the next cycle."""
    try:
        with transaction.atomic():
            if _is_renamed(account, feed):
                _rename(account, feed.handle or "")
            return _take(account, feed)
    except Exception:
        logger.exception("chat=%s source=%s could not be stored", account.chat_id, account.pk)
        feed.error, feed.trouble = UNREADABLE, Reason.OUTAGE
        return 0


def _take(account: TwitterAccount, feed: PublicFeed) -> int:
    # If the user has paused or resumed it meanwhile, that stands.
    row = TwitterAccount.objects.for_chat(account.chat_id).filter(
        pk=account.pk, watch_from=account.watch_from, is_paused=False
    )
    has_place = "after" in account.cursor
    # With no place yet, dates decide what is new, and that can wait until there is a good fetch to decide it on.
    is_ready = has_place or (sharing.is_new_to(account, feed) and not feed.error)
    if not is_ready or not row.update(cursor={"after": feed.last_number}):
        return 0
    rows = PublicEntry.objects.filter(
        feed=feed, number__gt=account.cursor.get("after", 0), number__lte=feed.last_number
    )
    stored = list((rows if has_place else rows.filter(found_at__gte=account.watch_from)).order_by("number"))
    entries = {each: Entry.model_validate(each.content) for each in stored}
    news = {each: entry for each, entry in entries.items() if _is_news(account, entry)}
    if has_place and any(each.follows_a_gap for each in news):
        notify(account.chat_id, "items_skipped", account_id=account.pk, limit=MAX_NEW_ENTRIES)
    return store_entries(account, list(news.values()))


def _is_news(account: TwitterAccount, entry: Entry) -> bool:
    """A feed that nobody has read for a while first brings what was posted before this user began to watch."""
    posted_at = [entry, *entry.parts][-1].posted_at
    if "after" not in account.cursor:
        return posted_at >= account.watch_from
    # An article's date proves nothing, but a post's does.
    is_old = account.is_person and posted_at < account.watch_from - _CLOCK_MARGIN
    return not is_old and entry.last_key not in account.cursor.get("had", ())


def _is_renamed(account: TwitterAccount, feed: PublicFeed) -> bool:
    return feed.handle not in (None, "", account.handle) and sharing.is_new_to(account, feed) and not feed.error


def _rename(account: TwitterAccount, handle: str) -> None:
    # One with no display name goes by its handle.
    account.name = handle if account.name == account.handle else account.name
    account.handle = handle
    account.save(update_fields=["handle", "name"])


def _note_troubles(chat_id: int, pairs: list[tuple[TwitterAccount, PublicFeed]]) -> None:
    """One message for all that began to fail together, as they do when a network is down."""
    changed = []
    failing: list[int] = []
    back: list[int] = []
    for account, feed in pairs:
        if (account.last_error, account.trouble) != (feed.error, feed.trouble):
            if bool(account.trouble) != bool(feed.trouble):
                (failing if feed.trouble else back).append(account.pk)
            account.last_error, account.trouble = feed.error, feed.trouble
            changed.append(account)
    TwitterAccount.objects.for_chat(chat_id).bulk_update(changed, ["last_error", "trouble"])
    if failing:
        notify(chat_id, "sources_trouble", account_ids=failing)
    if back:
        notify(chat_id, "sources_back", account_ids=back)
