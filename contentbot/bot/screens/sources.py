"""Digests and sources."""

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.db.models.functions import Lower

from contentbot.bot.outbox.markup import clip, units
from contentbot.bot.outbox.messages import MAX_MESSAGE_UNITS, Values, screen
from publishing.drafts.edit import approved_about
from publishing.standing import Standing
from tenants.billing.ledger import x_price
from tenants.llm.model_choice import has_model, takes_attachments
from tenants.models import Tenant
from twitter.digests import explaining
from twitter.digests.gathering import find_digest, open_page
from twitter.models import Item, Offer, Source
from twitter.polling.catching_up import catch_up_price
from twitter.polling.readers import BILLED, KINDS, is_billed
from twitter.polling.storing import told_unreadable
from twitter.sources.x.handles import PostLink
from twitter.watchlist.offers import handles_in, price_of
from twitter.watchlist.source_status import Halt
from twitter.watchlist.watching import sources_of

ACCOUNTS_PAGE_SIZE = 10
MISSED_PAGE_SIZE = 5
# A page has to fit one message, or it could not be turned in place.
HEADING_UNITS = 150
ITEM_FRAME_UNITS = 250
MAX_LISTED = 20
MIN_PREVIEW_UNITS = 10
MAX_PREVIEW_UNITS = 350
_MARKS = {None: "", Halt.MUTED: "⏸ ", Halt.PAUSED: "⏸ ", Halt.PACED: "⏳ "}


@screen("digest")
def digest(user: Tenant, *, digest_id: int) -> Values | None:
    digest = find_digest(user.chat_id, digest_id)
    page, items = open_page(digest, user.digest_page_size)
    if not items:
        return None
    lead_of = {each.article: lead for lead, echoes in items.items() for each in (lead, *echoes)}
    approved = {lead_of[draft.source_article]: draft for draft in approved_about(user.chat_id, list(lead_of))}
    room = (MAX_MESSAGE_UNITS - HEADING_UNITS) // max(len(page), 1) - ITEM_FRAME_UNITS
    reason_room = min(200, room // 3)
    rows = [
        {
            "number": number,
            "item": item,
            "echoes": items[item],
            "draft": approved.get(item),
            **_preview(item, min(MAX_PREVIEW_UNITS, (room - reason_room) // (2 if item in approved else 1))),
        }
        for number, item in enumerate(items, page.start_index())
    ]
    lacks_model = any(item.score is None for item in items) and not has_model(user)
    return {"digest": digest, "page": page, "rows": rows, "reason_room": reason_room, "lacks_model": lacks_model}


@screen("digest_update")
def digest_update(user: Tenant, *, digest_id: int) -> Values | None:
    values = digest(user, digest_id=digest_id)
    notice = values["digest"].notice if values else None
    return {**values, "edits_only": notice.message_id} if values and notice and notice.message_id else None


@screen("accounts")
def accounts(user: Tenant, *, page: int = 1) -> Values:
    shown = Paginator(sources_of(user.chat_id).order_by(Lower("handle")), ACCOUNTS_PAGE_SIZE).get_page(page)
    standing = Standing(user)
    halts = {account: standing.reading.halt_of(account) for account in shown}
    rows = [(account, halt, _MARKS.get(halt, "⚠️ ")) for account, halt in halts.items()]
    return {"page": shown, "rows": rows, "standing": standing}


@screen("account")
def account(user: Tenant, *, account_id: int, menu: str = "main") -> Values:
    account = Source.objects.for_chat(user.chat_id).get(pk=account_id)
    can_look = is_billed(account) and takes_attachments(user) and has_model(user)
    reading = Standing(user).reading
    return {
        "account": account,
        "menu": menu,
        "kind": KINDS[account.kind],
        "is_billed": is_billed(account),
        "can_look": can_look,
        "reading": reading,
        "halt": reading.halt_of(account),
    }


@screen("sources_trouble")
def sources_trouble(user: Tenant, *, account_ids: list[int]) -> Values | None:
    return _listed(
        sources_of(user.chat_id).filter(pk__in=told_unreadable(user.chat_id) & {*account_ids}, is_paused=False)
    )


@screen("sources_back")
def sources_back(user: Tenant, *, account_ids: list[int]) -> Values | None:
    return _listed(sources_of(user.chat_id).filter(pk__in=account_ids))


@screen("items_skipped")
def items_skipped(user: Tenant, *, account_id: int, **_: int) -> Values:
    return {"account": sources_of(user.chat_id).get(pk=account_id)}


@screen("muted")
def muted(user: Tenant, *, account_id: int, **_: str) -> Values:
    return account(user, account_id=account_id)


@screen("ask_account_text")
def ask_account_text(user: Tenant, *, account_id: int, **_: str) -> Values:
    return account(user, account_id=account_id)


@screen("offer")
def offer(user: Tenant, *, offer_id: int) -> Values:
    offer = Offer.objects.for_chat(user.chat_id).get(pk=offer_id)
    return {"offer": offer, "price": price_of(offer), "names": handles_in(offer), "post_price": x_price("post_read")}


@screen("first_digest")
def first_digest(user: Tenant) -> Values:
    kinds = list(sources_of(user.chat_id).filter(is_paused=False).values_list("kind", flat=True))
    on_x = sum(kind in BILLED for kind in kinds)
    return {"on_x": on_x, "free": len(kinds) - on_x, "price": catch_up_price(on_x)}


@screen("ask_handles")
def ask_handles(user: Tenant) -> Values:
    return {"lookup_price": x_price("user_read"), "post_price": x_price("post_read")}


@screen("why")
def why(user: Tenant, *, post_id: int, handle: str | None) -> Values:
    standing = Standing(user)
    return {
        "fate": explaining.explain(user, PostLink(post_id, handle, ""), held_back=standing.reading.held_back),
        "reading": standing.reading,
        "watches_x": any(map(is_billed, standing.sources)),
    }


@screen("why_link")
def why_link(user: Tenant, *, link: str) -> Values:
    return {"fate": explaining.explain_link(user, link)}


@screen("missed")
def missed(user: Tenant, *, page: int = 1) -> Values:
    shown = Paginator(explaining.near_misses(user.chat_id), MISSED_PAGE_SIZE).get_page(page)
    numbered = enumerate(shown, shown.start_index())
    rows = [{"number": number, "item": item, **_preview(item, 250)} for number, item in numbered]
    return {"page": shown, "rows": rows, "reason_room": 200}


def _preview(item: Item, room: int) -> Values:
    """An item's warning, title and words, clipped to share `room`."""
    extras = item.whole_extras
    warning = clip(extras.get("content_warning", ""), room // 3)
    heading, body = _without_repeat(item.title, item.body)
    title = clip(heading, room - units(warning))
    quoted = f"» {extras['quoted']}" if "quoted" in extras else ""
    pictures = f"🖼 {extras['pictures'][0]}" if "pictures" in extras and not item.whole_text else ""
    left = room - units(warning) - units(title)
    words = clip(f"{body} {quoted} {pictures}", left) if left > MIN_PREVIEW_UNITS else ""
    return {"room": room, "warning": warning, "title": title, "words": words}


def _without_repeat(title: str, body: str) -> tuple[str, str]:
    """Feeds of short posts make a title from the start of the text."""
    start, text = (" ".join(each.split()).casefold() for each in (title, body))
    if start == text:
        return title, ""
    cut = start.removesuffix("[…]").removesuffix("[...]").rstrip(".… ")
    is_repeat = cut and text.startswith(cut) and (cut != start or not text[len(cut)].isalnum())
    return "" if is_repeat else title, body


def _listed(accounts: QuerySet[Source]) -> Values | None:
    count = accounts.count()
    return {"accounts": accounts[:MAX_LISTED], "more": max(0, count - MAX_LISTED)} if count else None
