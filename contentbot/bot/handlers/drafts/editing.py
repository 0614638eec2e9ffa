"""The buttons that change what a draft says or shows."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.drafts.cards import acts_once, media_on, refresh
from contentbot.bot.handlers.drafts.writing import note_where_it_went
from publishing.drafts import edit
from publishing.drafts.selection import Stale, find
from publishing.media import attaching
from publishing.writer import drafting
from tenants.context import Context

Tone = Literal["shorter", "plainer", "punchier", "warmer"]


@routes.button("edit")
def ask_for_text(chat: Chat, draft_id: int, revision: int, position: int) -> None:
    edit.unsent_piece(find(chat.id, draft_id, revision), position)
    chat.expect(take_text, draft_id=draft_id, revision=revision, position=position)
    refresh(chat, draft_id, menu="edit", position=position)


@routes.answer("take_text")
def take_text(chat: Chat, text: str, *, draft_id: int, revision: int, position: int) -> None:
    with or_as_a_new_draft(chat, text):
        edit.edit_part(chat.id, draft_id, revision, position=position, text=text)
        refresh(chat, draft_id)
        note_where_it_went(chat, draft_id=draft_id, position=position)


@routes.button("add_part")
def ask_for_part(chat: Chat, draft_id: int, revision: int) -> None:
    find(chat.id, draft_id, revision)
    chat.expect(take_part, draft_id=draft_id, revision=revision)
    refresh(chat, draft_id, menu="add_part")


@routes.answer("take_part")
def take_part(chat: Chat, text: str, *, draft_id: int, revision: int) -> None:
    with or_as_a_new_draft(chat, text):
        position = edit.add_part(chat.id, draft_id, revision, text=text)
        refresh(chat, draft_id)
        note_where_it_went(chat, draft_id=draft_id, position=position)


@contextmanager
def or_as_a_new_draft(chat: Chat, text: str) -> Iterator[None]:
    try:
        yield
    except Stale:
        draft = edit.create_draft(chat.user, [text])
        chat.say("draft", draft_id=draft.pk, news="too_late_to_edit")
        note_where_it_went(chat, draft_id=draft.pk, position=0)


@routes.button("remove_part")
@acts_once
def remove_part(chat: Chat, draft_id: int, revision: int, position: int) -> None:
    edit.remove_part(chat.id, draft_id, revision, position=position)
    refresh(chat, draft_id)


@routes.button("split")
@acts_once
def split(chat: Chat, draft_id: int, revision: int) -> None:
    edit.split_draft(chat.user, draft_id, revision)
    refresh(chat, draft_id)


@routes.button("quote")
@acts_once
def set_link(chat: Chat, draft_id: int, revision: int, with_link: bool) -> None:
    edit.set_quote(chat.id, draft_id, revision, with_link=with_link)
    refresh(chat, draft_id)


@routes.button("rewrite")
def ask_for_instruction(chat: Chat, draft_id: int, revision: int) -> None:
    find(chat.id, draft_id, revision)
    chat.expect(take_instruction, draft_id=draft_id, revision=revision)
    refresh(chat, draft_id, menu="rewrite")


@routes.button("tone")
@acts_once
def rewrite_in_tone(chat: Chat, draft_id: int, revision: int, tone: Tone) -> None:
    take_instruction(chat, f"Make it {tone}.", draft_id=draft_id, revision=revision)


@routes.answer("take_instruction")
def take_instruction(chat: Chat, text: str, *, draft_id: int, revision: int) -> None:
    find(chat.id, draft_id, revision)
    chat.later(rewrite, draft_id=draft_id, revision=revision, instruction=text)


@routes.job("rewrite")
def rewrite(chat: Chat, context: Context, *, draft_id: int, revision: int, instruction: str) -> None:
    drafting.rewrite(context, draft_id, revision, instruction=instruction)
    refresh(chat, draft_id)


@routes.button("undo")
@acts_once
def undo(chat: Chat, draft_id: int, revision: int) -> None:
    seen = media_on(chat, draft_id)
    edit.undo(chat.id, draft_id, revision)
    chat.show("draft", draft_id=draft_id, media_seen=seen)


@routes.button("redo")
@acts_once
def redo(chat: Chat, draft_id: int, revision: int) -> None:
    seen = media_on(chat, draft_id)
    edit.redo(chat.id, draft_id, revision)
    chat.show("draft", draft_id=draft_id, media_seen=seen)


@routes.button("image")
def ask_for_image(chat: Chat, draft_id: int, revision: int) -> None:
    find(chat.id, draft_id, revision)
    chat.expect(take_image_description, draft_id=draft_id, revision=revision)
    refresh(chat, draft_id, menu="image")


@routes.button("draw")
@acts_once
def draw_from_text(chat: Chat, draft_id: int, revision: int) -> None:
    take_image_description(chat, "", draft_id=draft_id, revision=revision)


@routes.answer("take_image_description")
def take_image_description(chat: Chat, text: str, *, draft_id: int, revision: int) -> None:
    find(chat.id, draft_id, revision)
    chat.later(draw, draft_id=draft_id, revision=revision, description=text)


@routes.job("draw")
def draw(chat: Chat, context: Context, *, draft_id: int, revision: int, description: str) -> None:
    drafting.add_generated_image(context, draft_id, revision, description=description)
    chat.show("draft", draft_id=draft_id)


@routes.button("detach")
@acts_once
def detach(chat: Chat, draft_id: int, revision: int, media_id: int) -> None:
    attaching.detach(chat.id, draft_id, revision, media_id=media_id)
    chat.show("draft", draft_id=draft_id)


@routes.button("alt")
def ask_for_alt_text(chat: Chat, draft_id: int, revision: int, media_id: int) -> None:
    find(chat.id, draft_id, revision)
    chat.expect(take_alt_text, draft_id=draft_id, revision=revision, media_id=media_id)
    refresh(chat, draft_id, menu="alt")


@routes.answer("take_alt_text")
def take_alt_text(chat: Chat, text: str, *, draft_id: int, revision: int, media_id: int) -> None:
    attaching.set_alt_text(chat.id, draft_id, revision, media_id=media_id, text=text)
    refresh(chat, draft_id)
