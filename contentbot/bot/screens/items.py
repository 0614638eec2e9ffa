"""Items as the user reads them: in a numbered list, and one at a time."""

import re
from collections.abc import Iterable, Mapping, Sequence

from django.core.paginator import Page, Paginator

from contentbot.bot.outbox.markup import clip, units
from contentbot.bot.outbox.messages import MAX_MESSAGE_UNITS, Values, screen
from publishing.drafts.edit import approved_about
from tenants.llm.model_choice import has_model
from tenants.models import Tenant
from twitter.articles.pages import MAX_PAGE_TEXT
from twitter.articles.reading import can_read, has_article, is_unread
from twitter.digests.saving import is_saved
from twitter.models import Item
from twitter.polling.readers import is_billed
from twitter.watchlist.finding import tell_apart

# A page has to fit one message, or it could not be turned in place.
_HEADING_UNITS = 350
_ITEM_FRAME_UNITS = 230
_MAX_PREVIEW_UNITS = 280
_CARD_PREVIEW_UNITS = 600
_MAX_REASON_UNITS = 200
_MIN_PREVIEW_UNITS = 10
# At most this much of a post is its link.
_POST_HEADLINE = re.compile(r".{20,100}?[.!?…](?=\s|$)|.{10,100}?[。！？]|.{1,100}(?=\s|$)|.{0,100}")
# Characters, which may be two units each.
_READING_PAGE = re.compile(r".{1,3200}\Z|.{1600,3200}\n|.{1600,3200}\s|.{1,3200}", re.DOTALL)
_MAX_READING_UNITS = 3400
_BUTTONS_IN_A_ROW = 5


def listing(user: Tenant, page: Page[int], items: Mapping[Item, Sequence[Item]]) -> Values:
    """For `items.html`. `page` is one of all the list's ids, and `items` are those on it, each with its echoes."""
    lead_of = {each.article: lead for lead, echoes in items.items() for each in (lead, *echoes)}
    approved = {lead_of[draft.source_article]: draft for draft in approved_about(user.chat_id, list(lead_of))}
    marks = _namesake_marks(user, items)
    frame = _ITEM_FRAME_UNITS + max(map(units, marks.values()), default=0)
    room = (MAX_MESSAGE_UNITS - _HEADING_UNITS) // max(len(items), 1) - frame
    reason_room = min(_MAX_REASON_UNITS, room // 3)
    ids = list(page.paginator.object_list)
    rows = [
        {
            "number": ids.index(item.pk) + 1,
            "echoes": echoes,
            "which": marks.get(item, ""),
            "draft": approved.get(item),
            "reason_room": reason_room,
            **_row(user, item, min(_MAX_PREVIEW_UNITS, (room - reason_room) // (2 if item in approved else 1))),
        }
        for item, echoes in items.items()
    ]
    if len(rows) == 1:
        rows[0] |= _offers(user, rows[0]["item"], shown=_MAX_PREVIEW_UNITS) | {"is_alone": True}
    return {
        "page": page,
        "rows": rows,
        "button_rows": [rows[at : at + _BUTTONS_IN_A_ROW] for at in range(0, len(rows), _BUTTONS_IN_A_ROW)],
        "more": page.paginator.count - page.end_index(),
        "listed": ids,
    }


def page_of(user: Tenant, ids: Sequence[int], number: int, size: int) -> Values:
    page = Paginator(ids, size).get_page(number)
    items = Item.objects.for_chat(user.chat_id).select_related("source").in_bulk(list(page))
    return listing(user, page, {items[pk]: () for pk in page if pk in items})


@screen("item")
def item_card(user: Tenant, *, item_id: int) -> Values:
    item = _find(user, item_id)
    row = _row(user, item, _CARD_PREVIEW_UNITS) | _offers(user, item, shown=_CARD_PREVIEW_UNITS)
    draft = next(iter(approved_about(user.chat_id, [item.article])), None)
    which = _namesake_marks(user, [item]).get(item, "")
    return {"row": row | {"draft": draft, "which": which, "reason_room": _MAX_REASON_UNITS, "is_alone": True}}


@screen("article")
def article(user: Tenant, *, item_id: int, page: int = 1) -> Values:
    item = _find(user, item_id)
    pages = [half for piece in _READING_PAGE.findall(item.full_text) for half in _halved(piece.strip())]
    shown = Paginator(pages or [""], 1).get_page(page)
    is_cut = len(item.full_text) >= MAX_PAGE_TEXT and not shown.has_next()
    row = _row(user, item, _MAX_PREVIEW_UNITS) | _offers(user, item, shown=0)
    return {"row": row, "page": shown, "text": shown[0], "is_cut": is_cut}


@screen("item_summary")
def item_summary(user: Tenant, *, item_id: int) -> Values:
    item = _find(user, item_id)
    return {"row": _row(user, item, _MAX_PREVIEW_UNITS) | _offers(user, item, shown=0)}


@screen("article_unread")
def article_unread(user: Tenant, *, item_id: int) -> Values:
    return {"item": _find(user, item_id)}


@screen("items_done")
def items_done(user: Tenant, *, item_ids: list[int], **_: str) -> Values:
    return {"rows": [_row(user, _find(user, item_id), 100) for item_id in item_ids]}


def headline(item: Item, room: int) -> Values:
    """What its link says, and the words after that, clipped to share `room`. A warning comes before all else."""
    extras = item.whole_extras
    title, body = _without_repeat(item.title, item.body)
    quoted = f"» {extras['quoted']}" if "quoted" in extras else ""
    pictures = f"🖼 {extras['pictures'][0]}" if "pictures" in extras and not item.whole_text else ""
    words = f"{body} {quoted} {pictures}"
    warning = clip(extras.get("content_warning", ""), room // 3)
    if warning or title:
        lead = warning or clip(title, room)
        left = room - units(lead)
        rest = clip(f"{title} {words}" if warning else words, left) if left > _MIN_PREVIEW_UNITS else ""
        return {"headline": lead, "is_warning": bool(warning), "excerpt": rest}
    words = clip(words, room)
    lead = _POST_HEADLINE.findall(words)[0]
    return {"headline": lead, "rest": words[len(lead) :]}


def _row(user: Tenant, item: Item, room: int) -> Values:
    return {
        "item": item,
        "room": room,
        # X can be asked for a purged post again.
        "can_draft": not item.is_purged or (is_billed(item.source) and has_model(user)),
        "is_unread": is_unread(item),
        **headline(item, room),
    }


def _namesake_marks(user: Tenant, items: Iterable[Item]) -> dict[Item, str]:
    """What follows a source's name if another has it too, unless the item's site is on that line and says it."""
    marks = tell_apart(user.chat_id)
    return {
        item: f" ({mark})"
        for item in items
        if (mark := marks.get(item.source_id)) and (item.is_post or mark != item.site)
    }


def _offers(user: Tenant, item: Item, *, shown: int) -> Values:
    """Its buttons, given that so much of its text is on the screen."""
    has_more = can_read(item) and (has_article(item) or units(item.whole_text) > shown)
    is_long = has_article(item) or len(item.body) > _MAX_PREVIEW_UNITS
    return {"can_read": has_more, "can_summarise": has_more and is_long and has_model(user), "is_saved": is_saved(item)}


def _find(user: Tenant, item_id: int) -> Item:
    return Item.objects.for_chat(user.chat_id).select_related("source").get(pk=item_id)


def _halved(text: str) -> list[str]:
    return [text] if units(text) <= _MAX_READING_UNITS else [text[: len(text) // 2], text[len(text) // 2 :]]


def _without_repeat(title: str, body: str) -> tuple[str, str]:
    """Feeds of short posts make a title from the start of the text."""
    start, text = (" ".join(each.split()).casefold() for each in (title, body))
    if start == text:
        return title, ""
    cut = start.removesuffix("[…]").removesuffix("[...]").rstrip(".… ")
    is_repeat = cut and text.startswith(cut) and (cut != start or not text[len(cut)].isalnum())
    return "" if is_repeat else title, body
