"""Words such as "save 3", which act on an item of a numbered list and never become a draft."""

import re
import unicodedata

from django.db.models import QuerySet

from contentbot.bot.chat import Chat
from contentbot.bot.handlers.sources import digests, items, managing
from contentbot.bot.inbox.incoming import Incoming
from tenants.models import Notice, Role
from twitter.digests import saving
from twitter.models import Item
from twitter.ranking import taste

_SAME_AS = {"👍": "like", "👎": "dislike", "summarize": "summarise", "summary": "summarise", "show": "open"}
_VERB = "|".join(["draft", "read", "summarise", "save", "unsave", "like", "dislike", "mute", "why", "open", *_SAME_AS])
_NUMBER = r"(?:items?\s*|numbers?\s*|no\.?\s*|#)?\d{1,4}(?!\d)"
_NUMBERS = rf"{_NUMBER}(?:\s*(?:[,&+]\s*)?(?:and\s+)?{_NUMBER}){{0,9}}"
_ORDER = re.compile(
    rf"(?:please\s+)?(?P<before>{_VERB})?[\s:]*(?P<numbers>{_NUMBERS})?\s*(?P<after>{_VERB})?(?:,?\s*please)?[.!?]*"
)
_SKIN_TONES = re.compile("[\U0001f3fb-\U0001f3ff\ufe0f]")
_LONGEST = 80
# These show one item, and a reply to one needs no number.
_OF_ONE_ITEM = ("item", "article", "item_summary")


def receive(chat: Chat, incoming: Incoming) -> bool:
    """If these words name an item by its number, or are a reply to a list, deal with them and return True."""
    verb, numbers = _order_in(incoming.text)
    is_order = bool(verb and numbers)
    if not (chat.message and (is_order or incoming.replies_to or (numbers and not chat.question))):
        return False
    ids = _list_meant(chat, incoming.replies_to, is_numbered=bool(numbers))
    # Anything else is taken only as a reply to a list, or as a bare number that the latest list has.
    if not is_order and not (ids if incoming.replies_to else 1 <= min(numbers) <= max(numbers) <= len(ids)):
        return False

    chat.interrupt()
    numbers = numbers or ([1] if verb and len(ids) == 1 else [])
    missing = next((number for number in numbers if not 1 <= number <= len(ids)), None)
    if not numbers:
        chat.message.amend(about=None, is_used=False)
    if not numbers or missing is not None:
        chat.say("which_item", count=len(ids), number=missing, message_id=chat.message.message_id)
    else:
        _act(chat, verb or "open", [items.find_item(chat, ids[number - 1]) for number in numbers])
    if verb != "draft":
        chat.carry_on()
    return True


def _order_in(text: str) -> tuple[str, list[int]]:
    words = " ".join(_SKIN_TONES.sub("", unicodedata.normalize("NFKC", text)).lower().split())
    match = _ORDER.fullmatch(words) if len(words) <= _LONGEST else None
    if not match or (match["before"] and match["after"]):
        return "", []
    verb = match["before"] or match["after"] or ""
    return _SAME_AS.get(verb, verb), list(dict.fromkeys(map(int, re.findall(r"\d+", match["numbers"] or ""))))


def _act(chat: Chat, verb: str, chosen: list[Item]) -> None:
    for item in chosen:
        match verb:
            case "save" | "unsave":
                (saving.save if verb == "save" else saving.unsave)(item)
            case "like" | "dislike":
                taste.rate(item, liked=verb == "like")
            case "mute" if item.source.is_paused:
                chat.say("muted", account_id=item.source_id)
            case "mute":
                chat.actor.require(Role.APPROVER)
                managing.mute(chat, item.source_id)
            case "why":
                chat.say("why_item", item_id=item.pk)
            case _:
                buttons = {"draft": digests.comment, "read": items.read, "summarise": items.summarise}
                buttons.get(verb, items.open_item)(chat, item.pk)
    if verb in ("save", "unsave", "like", "dislike"):
        chat.say("items_done", verb=verb, item_ids=[item.pk for item in chosen])


def _sent(chat: Chat) -> QuerySet[Notice]:
    return Notice.objects.for_chat(chat.id).filter(status=Notice.Status.SENT).order_by("pk")


def _list_meant(chat: Chat, replies_to: int | None, *, is_numbered: bool) -> list[int]:
    shown = _sent(chat).filter(message_id=replies_to).last() if replies_to else None
    if shown and shown.kind in _OF_ONE_ITEM:
        return _latest_list(chat) if is_numbered else [shown.data["item_id"]]
    if replies_to:
        return (shown.listed or []) if shown else []
    return _latest_list(chat)


def _latest_list(chat: Chat) -> list[int]:
    """As it reads now. An edit that the user did not ask for does not make an old digest the latest."""
    lists = _sent(chat).filter(listed__isnull=False)
    latest = lists.exclude(kind="digest_update").last()
    shown = lists.filter(message_id=latest.message_id).last() if latest else None
    return shown.listed if shown else []
