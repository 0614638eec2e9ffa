"""Digests and watched accounts."""

from django.core.paginator import Paginator
from django.db.models.functions import Lower

from contentbot.bot.messages import MAX_MESSAGE_UNITS, Values, screen
from publishing.drafts import approved_about
from publishing.pricing import held_back
from tenants.ledger import x_price
from tenants.models import Tenant
from twitter import explaining
from twitter.digests import find_digest, open_page
from twitter.handles import PostLink
from twitter.models import TwitterAccount
from twitter.watching import accounts_of

ACCOUNTS_PAGE_SIZE = 10
MAX_MISSED = 5
# A page has to fit one message, or it could not be turned in place.
HEADING_UNITS = 96
ITEM_FRAME_UNITS = 230
MAX_PREVIEW_UNITS = 350


@screen
def digest(user: Tenant, *, digest_id: int) -> Values:
    digest = find_digest(user.chat_id, digest_id)
    page, items = open_page(digest, user.digest_page_size)
    item_of = {each.first_id: tweet.first_id for tweet, echoes in items.items() for each in (tweet, *echoes)}
    approved = {item_of[draft.source_first_id or 0]: draft for draft in approved_about(user.chat_id, list(item_of))}
    room = (MAX_MESSAGE_UNITS - HEADING_UNITS) // max(len(page), 1) - ITEM_FRAME_UNITS
    reason_room = min(200, room // 3)
    rows = [
        {
            "number": number,
            "tweet": tweet,
            "echoes": items[tweet],
            "draft": approved.get(tweet.first_id),
            "room": min(MAX_PREVIEW_UNITS, (room - reason_room) // (2 if tweet.first_id in approved else 1)),
        }
        for number, tweet in enumerate(items, page.start_index())
    ]
    return {"digest": digest, "page": page, "rows": rows, "reason_room": reason_room}


@screen
def digest_update(user: Tenant, *, digest_id: int) -> Values | None:
    values = digest(user, digest_id=digest_id)
    notice = values["digest"].notice
    return {**values, "edits_only": notice.message_id} if notice and notice.message_id else None


@screen
def accounts(user: Tenant, *, page: int = 1) -> Values:
    return {"page": Paginator(accounts_of(user.chat_id).order_by(Lower("handle")), ACCOUNTS_PAGE_SIZE).get_page(page)}


@screen
def account(user: Tenant, *, account_id: int, menu: str = "main") -> Values:
    return {"account": TwitterAccount.objects.for_chat(user.chat_id).get(pk=account_id), "menu": menu}


@screen
def account_trouble(user: Tenant, *, account_id: int) -> Values | None:
    troubled = accounts_of(user.chat_id).get(pk=account_id)
    return {"account": troubled} if troubled.trouble else None


@screen
def account_back(user: Tenant, *, account_id: int) -> Values:
    return {"account": accounts_of(user.chat_id).get(pk=account_id)}


@screen
def ask_handles(user: Tenant) -> Values:
    return {"lookup_price": x_price("user_read"), "post_price": x_price("post_read")}


@screen
def why(user: Tenant, *, post_id: int, handle: str | None) -> Values:
    return {"fate": explaining.explain(user, PostLink(post_id, handle, ""), held_back=held_back(user.chat_id))}


@screen
def missed(user: Tenant) -> Values:
    misses = explaining.near_misses(user.chat_id)[:MAX_MISSED]
    rows = [{"number": number, "tweet": tweet, "room": 250} for number, tweet in enumerate(misses, 1)]
    return {"rows": rows, "reason_room": 200}
