"""Text that is not an answer to anything becomes a draft."""

from collections.abc import Sequence
from datetime import timedelta
from functools import reduce

from contentbot.bot import routes
from contentbot.bot.chat import Chat, Question
from contentbot.bot.handlers.drafts import unclear
from contentbot.bot.handlers.sources.digests import comment_on
from contentbot.bot.handlers.writer import composing
from contentbot.bot.models import UserMessage
from contentbot.bot.outbox.messages import MAX_MESSAGE_UNITS
from publishing.drafts.edit import create_draft, edit_part, unsent_piece
from publishing.drafts.selection import find
from publishing.text.dividers import divide
from publishing.text.requests import is_request
from publishing.writer.drafting import MAX_INSTRUCTION
from tenants.models import Notice
from twitter.sources.x.handles import find_post_link

# Telegram's apps cut a long paste into messages, with nothing to link them. Some fill each, and some stop at a gap.
CUT_PASTE_LENGTH = 3800
CUT_PASTE_WINDOW = timedelta(seconds=10)
_EARLIEST_CUT = MAX_MESSAGE_UNITS // 2
_TRIMMED_AT_A_CUT = 8


def receive(chat: Chat, text: str, *, hidden_links: Sequence[str] = ()) -> None:
    """A link to a post asks for a comment on it, unless it was hidden under the user's own words."""
    chat.question = None
    texts, visible = divide(text), reduce(lambda rest, url: rest.replace(f"({url})", ""), hidden_links, text)
    link = find_post_link(visible)
    if len(texts) == 1 and link and len(angle := text.replace(link.url, "").strip()) <= MAX_INSTRUCTION:
        chat.later(comment_on, post_id=link.id, handle=link.handle, angle=angle)
    elif len(texts) == 1 and chat.message and is_request(text):
        composing.offer(chat, chat.message, text)
    else:
        draft = create_draft(chat.user, texts)
        chat.say("draft", draft_id=draft.pk)
        note_where_it_went(chat, draft_id=draft.pk, position=len(texts) - 1)


@routes.command("draft")
def ask_for_draft(chat: Chat, _: str) -> None:
    """With any text, it is taken as a new post and does not get here."""
    chat.expect(take_draft)
    chat.say("ask_draft")


@routes.answer("take_draft")
def take_draft(chat: Chat, text: str) -> None:
    receive(chat, text)


def offer_to_draft(chat: Chat, message: UserMessage) -> None:
    """In a group, a reply that answers nothing may be only a remark to colleagues."""
    message.amend(about=None, is_used=False)
    chat.say("is_it_a_draft", message_id=message.message_id)


def note_where_it_went(chat: Chat, *, draft_id: int, position: int) -> None:
    """Note where this message went, so that the rest of it, or an edit of it, goes there too."""
    if chat.message:
        chat.message.went_to(draft_id, position)


def join_cut_paste(chat: Chat) -> bool:
    """If this message is the rest of the one before, put it with that one and return True."""
    if chat.message is None:
        return False
    earlier = UserMessage.objects.for_chat(chat.id).filter(message_id__lt=chat.message.message_id)
    before = earlier.order_by("message_id").last()
    if before is None:
        return False
    first, rest = before.unseal(), chat.message.unseal()
    was_too_long = first["length"] + rest["length"] + _TRIMMED_AT_A_CUT > MAX_MESSAGE_UNITS
    is_cut = first["length"] >= (_EARLIEST_CUT if was_too_long else CUT_PASTE_LENGTH)
    if not is_cut or first["file"] or rest["sent_at"] - first["sent_at"] > CUT_PASTE_WINDOW.total_seconds():
        return False
    addition = _gap(first["text"], rest["text"], is_full=first["length"] >= MAX_MESSAGE_UNITS) + rest["text"]
    if before.draft_id:
        _append(chat, addition, draft_id=before.draft_id, position=before.position)
        return True
    whole = first.get("whole", first["text"]) + addition
    chat.message.amend(whole=whole)
    if "question" in first:
        unclear.note_question(chat, question := Question(*first["question"]), whole)
        unclear.ask_if_answer(chat, question)
    else:
        unclear.ask_what_for(chat, chat.message, why="rest", draft_id=first.get("about"))
    return True


def _append(chat: Chat, text: str, *, draft_id: int, position: int) -> None:
    selection = find(chat.id, draft_id)
    whole = unsent_piece(selection, position).text + text
    edit_part(chat.id, selection.number, selection.revision, position=position, text=whole)
    note_where_it_went(chat, draft_id=draft_id, position=position + len(divide(whole)) - 1)
    # A card is put into words when it is sent, so one that is still waiting will show all of it.
    waiting = Notice.objects.for_chat(chat.id).filter(status=Notice.Status.PENDING, tries=0, kind="draft")
    if not waiting.filter(data__draft_id=draft_id).select_for_update():
        chat.say("draft", draft_id=draft_id)


def _gap(before: str, after: str, *, is_full: bool) -> str:
    """Guess the white space that Telegram trimmed at a cut."""
    if before[-1].isspace() or after[0].isspace():
        return ""
    if is_full:
        return " " if before[-1] in ".,;!?" and after[0].isupper() else ""
    return " " if after[0].islower() or len(before) == MAX_MESSAGE_UNITS - 1 else "\n\n"
