"""Other angles, Ask me, and suggested alt text."""

import io

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.client import telegram
from contentbot.bot.handlers.drafts import editing
from contentbot.bot.handlers.drafts.cards import acts_once, refresh
from contentbot.bot.handlers.drafts.writing import note_where_it_went
from contentbot.bot.handlers.schedule.times import checksum_of
from publishing.drafts import edit
from publishing.drafts.selection import Stale, find
from publishing.text.dividers import divide
from publishing.writer import drafting, suggestions
from tenants.clients.llm.model import Attachment
from tenants.context import Context
from tenants.models import Notice


@routes.button("angles")
def ask_for_angles(chat: Chat, draft_id: int, revision: int) -> None:
    find(chat.id, draft_id, revision)
    chat.later(write_angles, draft_id=draft_id, revision=revision)


@routes.job("write_angles")
def write_angles(chat: Chat, context: Context, *, draft_id: int, revision: int) -> None:
    takes = suggestions.other_angles(context, draft_id, revision)
    chat.show("angles", draft_id=draft_id, revision=revision, choices=_choices(takes))


@routes.button("angle")
@acts_once
def pick_angle(chat: Chat, draft_id: int, revision: int, checksum: int) -> None:
    edit.apply_rewrite(chat.id, draft_id, revision, texts=[_as_shown(chat, "angles", draft_id, checksum)])
    refresh(chat, draft_id)


@routes.button("ask_me")
def ask_for_question(chat: Chat, draft_id: int, revision: int) -> None:
    find(chat.id, draft_id, revision)
    chat.later(put_question, draft_id=draft_id, revision=revision)


@routes.job("put_question")
def put_question(chat: Chat, context: Context, *, draft_id: int, revision: int) -> None:
    question = suggestions.pointed_question(context, draft_id, revision)
    chat.expect(take_opinion, draft_id=draft_id, revision=revision)
    chat.show("ask_opinion", question=question, can_hear=context.model.takes_attachments)


@routes.answer("take_opinion")
def take_opinion(chat: Chat, text: str, *, draft_id: int, revision: int) -> None:
    texts = divide(text)
    draft_id = _put_answer(chat, texts, draft_id=draft_id, revision=revision)
    note_where_it_went(chat, draft_id=draft_id, position=len(texts) - 1)


@routes.job("hear_opinion")
def hear_opinion(chat: Chat, context: Context, *, file_id: str, mime: str, draft_id: int, revision: int) -> None:
    drafting.require_hearing(context)
    telegram().download(file_id, note := io.BytesIO())
    rules, reserved = drafting.rules_and_room(find(chat.id, draft_id))
    texts = drafting.write_out(context, Attachment(note.getvalue(), mime), rules=rules, reserve_first=reserved)
    _put_answer(chat, texts, draft_id=draft_id, revision=revision, is_typed=False)


@routes.button("suggest_alt")
def ask_for_alt_text(chat: Chat, draft_id: int, revision: int, media_id: int) -> None:
    find(chat.id, draft_id, revision)
    chat.later(describe_picture, draft_id=draft_id, revision=revision, media_id=media_id)


@routes.job("describe_picture")
def describe_picture(chat: Chat, context: Context, *, draft_id: int, revision: int, media_id: int) -> None:
    place = {"draft_id": draft_id, "revision": revision, "media_id": media_id}
    text = suggestions.alt_text_for(context, draft_id, revision, media_id=media_id)
    chat.show("alt_text", choices=_choices([text]), **place)


@routes.button("use_alt")
@acts_once
def use_alt_text(chat: Chat, draft_id: int, revision: int, media_id: int, checksum: int) -> None:
    text = _as_shown(chat, "alt_text", draft_id, checksum)
    editing.take_alt_text(chat, text, draft_id=draft_id, revision=revision, media_id=media_id)


def _put_answer(chat: Chat, texts: list[str], *, draft_id: int, revision: int, is_typed: bool = True) -> int:
    """Return the draft that has the words: a new one, if the one that was asked about has moved on."""
    try:
        (edit.retype if is_typed else edit.apply_rewrite)(chat.id, draft_id, revision, texts=texts)
    except Stale:
        draft_id = edit.create_draft(chat.user, texts, model_text="" if is_typed else "\n\n".join(texts)).pk
        chat.show("draft", draft_id=draft_id, news="too_late_to_edit")
    else:
        refresh(chat, draft_id)
    return draft_id


def _choices(texts: list[str]) -> list[tuple[int, str]]:
    return [(checksum_of(text), text) for text in texts]


def _as_shown(chat: Chat, kind: str, draft_id: int, checksum: int) -> str:
    """Find the words that a button stood under, in the notice that showed them."""
    for notice in Notice.objects.for_chat(chat.id).filter(kind=kind, data__draft_id=draft_id):
        if text := dict(notice.data["choices"]).get(checksum):
            return text
    raise Notice.DoesNotExist
