"""Replying to a card acts on that card."""

import re
from difflib import SequenceMatcher

from contentbot.bot.chat import Chat
from contentbot.bot.handlers.drafts import unclear
from contentbot.bot.handlers.schedule import by_hand
from contentbot.bot.inbox.incoming import Incoming
from contentbot.bot.models import UserMessage
from publishing.drafts.selection import find
from publishing.models import Card, Hold
from publishing.text.requests import asks_for_thread
from tenants.llm.model_choice import has_model
from tenants.models import Notice

_COMPARATIVE = r"(?:short|long|plain|simpl|punchi|warm|funni|friendli|clear|tight|snappi)er"
_INSTRUCTION = re.compile(
    rf"""(?:please\s|(?:can|could)\syou\s)?
    (?: make\s(?:it|this)\s(?:a\s(?:bit|little)\s|much\s)?(?:{_COMPARATIVE}|more|less|sound)\b.{{0,80}}
      | (?:rewrite|rephrase|reword|shorten|simplify|translate)(?:\s(?:it|this|to|into)\b.{{0,80}})?
      | (?:expand|turn|make)\s(?:it\s|this\s)?(?:into\s)?an?\s(?:[\w-]+\s){{0,2}}thread
      | fix\s(?:the\s)?(?:typos?|grammar|spelling)
      | {_COMPARATIVE} )
    (?:,?\splease)?[.!?]?""",
    re.IGNORECASE | re.VERBOSE,
)
_ALIKE = 0.7
_MAX_WORDS_COMPARED = 500


def receive(chat: Chat, incoming: Incoming) -> bool:
    """If these words are a reply to a card, act on them and return True."""
    subject, text = subject_of(chat, incoming), incoming.written_out
    if chat.message is None:
        return False
    if by_hand.receive_link(chat, incoming.addresses, replying_to=subject.get("draft_id")):
        return True
    if not subject:
        return _asks_about_last_card(chat, chat.message, text)
    chat.question = None
    if "draft_id" not in subject:
        unclear.ask_what_for(chat, chat.message, why="reply", video_id=subject["video_id"])
        return True
    draft = find(chat.id, subject["draft_id"])
    parts = draft.unsent
    alike = [position for position, piece in parts.items() if not piece.text or _is_alike(piece.text, text)]
    if parts and has_model(chat.user) and _INSTRUCTION.fullmatch(text.strip()):
        unclear.apply(chat, text, use="instruction", draft=draft)
    elif len(alike) == 1:
        unclear.apply(chat, text, use="text", draft=draft, position=alike[0])
    else:
        unclear.ask_what_for(chat, chat.message, why="reply", draft_id=draft.number)
    return True


def subject_of(chat: Chat, incoming: Incoming) -> dict[str, int]:
    """Return the `draft_id` or the `video_id` of the message that this one replies to, if it has either."""
    if not incoming.replies_to:
        return {}
    if own := UserMessage.objects.for_chat(chat.id).filter(message_id=incoming.replies_to).first():
        return {"draft_id": own.draft_id, "position": own.position} if own.draft_id else {}
    notices = Notice.objects.for_chat(chat.id).filter(message_id__gte=incoming.replies_to)
    # A card's pictures, and the start of a long card, come just before the message that has its buttons.
    for notice in notices.order_by("message_id", "-pk")[:1]:
        pieces = notices.filter(message_id=notice.message_id).values_list("progress", flat=True)
        if (notice.message_id or 0) - incoming.replies_to <= max(map(len, pieces)):
            if notice.kind == "chase":
                return {"draft_id": Hold.objects.for_chat(chat.id).get(pk=notice.data["hold_id"]).number}
            return {name: notice.data[name] for name in ("draft_id", "video_id") if notice.data.get(name)}
    return {}


def _asks_about_last_card(chat: Chat, message: UserMessage, text: str) -> bool:
    """A bare "make it a thread" is no post, and gives the model nothing to write from. It may mean the last card."""
    if chat.question or not (_INSTRUCTION.fullmatch(text.strip()) and asks_for_thread(text)):
        return False
    card = Card.objects.for_chat(chat.id).exclude(draft=None).order_by("message_id").last()
    if card:
        unclear.ask_what_for(chat, message, why="reply", draft_id=card.number)
    return card is not None


def _is_alike(old: str, new: str) -> bool:
    first, second = (re.findall(r"\w+", text.lower())[:_MAX_WORDS_COMPARED] for text in (old, new))
    return SequenceMatcher(None, first, second, autojunk=False).ratio() >= _ALIKE
