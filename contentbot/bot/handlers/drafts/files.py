"""Photos, videos, voice notes and documents."""

import io
import re
import tempfile
from pathlib import Path

from contentbot.bot import routes
from contentbot.bot.chat import Chat, Question
from contentbot.bot.client import telegram
from contentbot.bot.handlers.drafts import editing, replies, unclear, writing
from contentbot.bot.handlers.schedule import imports
from contentbot.bot.handlers.writer import suggestions
from contentbot.bot.inbox import questions
from contentbot.bot.inbox.incoming import File, Incoming
from contentbot.bot.models import UserMessage
from contentbot.bot.outbox.messages import words
from contentbot.bot.outbox.notices import ERASE
from publishing.drafts.edit import add_part, create_draft, edit_part, retype, unsent_piece
from publishing.drafts.follow_ups import draft_follow_up
from publishing.drafts.selection import find
from publishing.media.attaching import attach, stored
from publishing.mentions.answering import draft_answer
from publishing.models import Draft
from publishing.text.dividers import divide
from publishing.writer.drafting import draft_from_voice_note, require_hearing
from tenants.clients.errors import ServiceError
from tenants.clients.llm.model import Attachment
from tenants.clients.telegram import MAX_DOWNLOAD_BYTES
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.models import Notice

MAX_VOICE_SECONDS = 300
_TOO_MANY = re.compile(r"That makes \d+ pictures; a")


def receive(chat: Chat, incoming: Incoming, file: File) -> bool:
    """Take a file, and say whether it answered the chat's question."""
    question = chat.question
    check_length(file)
    if file.kind == "voice" and question and not question.is_aside and questions.asks_for_words(question):
        if question.name == routes.name_of(suggestions.take_opinion):
            chat.later(suggestions.hear_opinion, file_id=file.id, mime=file.mime or "audio/ogg", **question.state)
            return True
        raise InvalidInput("I am waiting for an answer, and can take it only in writing.")
    # A team's question about keys stays open if the file has none.
    chat.question = question if chat.is_private else None
    if file.is_media:
        return _receive_media(chat, incoming, [file, *incoming.more_files], question)
    if file.kind != "voice":
        imports.receive(chat, file, incoming.message_id)
        return question is not None and question.name in ("take_handles", "take_key")
    chat.later(transcribe, file_id=file.id, mime=file.mime or "audio/ogg")
    return False


def check_length(file: File) -> None:
    if file.kind == "voice" and file.seconds > MAX_VOICE_SECONDS:
        raise InvalidInput(f"That voice note is {file.seconds} seconds long; the limit is {MAX_VOICE_SECONDS}.")


def attach_later(
    chat: Chat, files: list[File], *, draft_id: int, position: int, set_id: int | None, quietly: bool = False
) -> None:
    for index, file in enumerate(files):
        place = {"draft_id": draft_id, "position": position, "set_id": set_id}
        about = {"file_id": file.id, "size": file.size, "is_animation": file.kind == "animation"}
        chat.later(add_media, quietly=quietly or index > 0, **place, **about)


@routes.answer("take_more_media")
def take_more_media(chat: Chat, text: str, *, draft_id: int, position: int, album: str) -> None:
    """Holds the place for a smaller file. Text is a new draft as usual."""
    writing.receive(chat, text)


@routes.job("add_media")
def add_media(
    chat: Chat,
    context: Context,
    *,
    draft_id: int,
    position: int,
    file_id: str,
    is_animation: bool = False,
    size: int = 0,
    set_id: int | None = None,
) -> None:
    """Attach a file. If it is one of several, `set_id` is the id of the first message that they came in."""
    try:
        if size > MAX_DOWNLOAD_BYTES:
            raise InvalidInput(f"Telegram lets me fetch only {MAX_DOWNLOAD_BYTES // 2**20} MB a file.")
        with tempfile.NamedTemporaryFile() as file:
            telegram().download(file_id, file)
            with stored(chat.id, Path(file.name), is_animation=is_animation) as (media, note):
                attach(chat.id, draft_id, None, media, position=position)
    except (InvalidInput, ServiceError) as error:
        if set_id is None:
            chat.show("draft", draft_id=draft_id, news="file_failed", note=str(error))
            return
        first, note = UserMessage.objects.for_chat(chat.id).get(message_id=set_id), ""
        first.left_out.append(_TOO_MANY.sub("A", str(error)))
        first.save(update_fields=["left_out"])
    if set_id is None:
        chat.show("draft", draft_id=draft_id, note=note)
    elif not any(args.get("set_id") == set_id and args["file_id"] != file_id for args in chat.waiting(add_media)):
        _show_one_card(chat, draft_id, set_id, note)


@routes.job("transcribe")
def transcribe(chat: Chat, context: Context, *, file_id: str, mime: str) -> None:
    require_hearing(context)
    note = io.BytesIO()
    telegram().download(file_id, note)
    chat.show("draft", draft_id=draft_from_voice_note(context, Attachment(note.getvalue(), mime)).pk)


def _show_one_card(chat: Chat, draft_id: int, set_id: int, note: str) -> None:
    """An album has no end marker, so each late file's card takes the place of the one before."""
    if left_out := UserMessage.objects.for_chat(chat.id).get(message_id=set_id).left_out:
        note = words("left_out", count=len(left_out), reasons=dict.fromkeys(left_out))
    shown = [media.pk for piece in find(chat.id, draft_id).pieces for media in piece.media]
    data = {"draft_id": draft_id, "note": note, "set_id": set_id, "media_shown": shown}
    cards = Notice.objects.for_chat(chat.id).filter(kind="draft", data__set_id=set_id)
    if earlier := cards.order_by("pk").last():
        if cards.filter(pk=earlier.pk, status=Notice.Status.PENDING, tries=0).update(data=earlier.data | data):
            return
        chat.say(ERASE, notice_id=earlier.pk)
    chat.show("draft", media_seen=earlier.data["media_shown"] if earlier else [], **data)


def _receive_media(chat: Chat, incoming: Incoming, files: list[File], question: Question | None) -> bool:
    # The draft comes first, so that the caption is kept whatever becomes of the file.
    caption = incoming.written_out
    album = UserMessage.objects.for_chat(chat.id).filter(album=incoming.album[:64]).exclude(draft_id=None)
    first = album.order_by("message_id").first() if incoming.album else None
    is_answer = False
    if first and first.draft_id and _is_open(chat, first.draft_id):
        draft_id, position = first.draft_id, first.position
        _add_caption(chat, draft_id, position, caption)
    elif question and _wants_media(chat, question, incoming):
        draft_id, position, is_answer = *_place_for_answer(chat, question, caption), True
    elif (subject := replies.subject_of(chat, incoming)) and _is_open(chat, subject.get("draft_id", 0)):
        draft_id = subject["draft_id"]
        unsent = find(chat.id, draft_id).unsent
        position = next((position for position in unsent if position >= subject.get("position", 0)), 0)
        _offer_caption(chat, draft_id, position, caption)
    elif question and (asked_for := _draft_asked_for(chat, question, incoming)):
        draft_id, position, is_answer = asked_for.pk, 0, True
    else:
        draft_id, position = create_draft(chat.user, divide(caption)).pk, 0
    writing.note_where_it_went(chat, draft_id=draft_id, position=position)

    set_id = first.message_id if first else incoming.message_id if incoming.album or files[1:] else None
    if set_id is None and files[0].size > MAX_DOWNLOAD_BYTES:
        chat.expect(take_more_media, draft_id=draft_id, position=position, album="")
        chat.say("draft", draft_id=draft_id, news="file_too_big", file_size=files[0].size)
        return is_answer
    attach_later(chat, files, draft_id=draft_id, position=position, set_id=set_id, quietly=bool(first))
    return is_answer


def _draft_asked_for(chat: Chat, question: Question, incoming: Incoming) -> Draft | None:
    """Make the follow-up or the answer that the user was asked to send, with the caption as its words."""
    is_reply = incoming.replies_to and incoming.replies_to == questions.message_asking(chat, question)
    if question.is_aside and not is_reply:
        return None
    if question.name == "take_follow_up":
        return draft_follow_up(chat.user, question.state["post_id"], incoming.written_out)
    if question.name == "take_answer":
        return draft_answer(chat.user, question.state["mention_id"], incoming.written_out)
    return None


def _is_open(chat: Chat, draft_id: int) -> bool:
    try:
        return find(chat.id, draft_id).is_at_rest
    except Draft.DoesNotExist:
        return False


def _wants_media(chat: Chat, question: Question, incoming: Incoming) -> bool:
    draft_id = question.state.get("draft_id", 0)
    if not _is_open(chat, draft_id) or replies.subject_of(chat, incoming).get("draft_id", draft_id) != draft_id:
        return False
    if question.name == routes.name_of(take_more_media):
        # A smaller file in place of one that was too big, unless its caption says that it is another post.
        is_same_post = incoming.written_out in ("", find(chat.id, draft_id).text)
        return is_same_post and question.state["album"] in ("", incoming.album)
    if question.is_aside and incoming.text and not incoming.replies_to:
        return False
    asking = (editing.take_text, editing.take_part, editing.take_image_description, suggestions.take_opinion)
    return question.name in (routes.name_of(answer) for answer in asking)


def _place_for_answer(chat: Chat, question: Question, caption: str) -> tuple[int, int]:
    draft = find(chat.id, question.state["draft_id"])
    if question.name == routes.name_of(editing.take_part):
        return draft.number, add_part(chat.id, draft.number, draft.revision, text=caption)
    position = min(question.state.get("position", 0), len(draft.pieces) - 1)
    is_new_text = caption and question.state.get("revision") == draft.revision
    if is_new_text and question.name == routes.name_of(editing.take_text):
        edit_part(chat.id, draft.number, draft.revision, position=position, text=caption)
    elif is_new_text and question.name == routes.name_of(suggestions.take_opinion):
        retype(chat.id, draft.number, draft.revision, texts=divide(caption))
    else:
        _offer_caption(chat, draft.number, position, caption)
    return draft.number, position


def _add_caption(chat: Chat, draft_id: int, position: int, caption: str) -> None:
    text = unsent_piece(find(chat.id, draft_id), position).text
    if caption and caption not in text.split("\n\n") and caption != text:
        edit_part(chat.id, draft_id, None, position=position, text=f"{text}\n\n{caption}" if text else caption)


def _offer_caption(chat: Chat, draft_id: int, position: int, caption: str) -> None:
    """A caption fills a part that has no words. It replaces any only if the user says so."""
    text = unsent_piece(find(chat.id, draft_id), position).text
    if not text:
        _add_caption(chat, draft_id, position, caption)
    elif caption not in ("", text) and chat.message:
        unclear.ask_what_for(chat, chat.message, why="caption", draft_id=draft_id)
