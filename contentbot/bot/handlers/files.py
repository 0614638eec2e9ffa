"""Photos, videos, voice notes and documents."""

import io
import tempfile
from pathlib import Path

from contentbot.bot import routes
from contentbot.bot.api import telegram
from contentbot.bot.chat import Chat, Question
from contentbot.bot.handlers import editing, imports, writing
from contentbot.bot.incoming import File, Incoming
from publishing.drafting import draft_from_voice_note, require_hearing
from publishing.drafts import create_draft, edit_part
from publishing.media.attaching import attach, stored
from publishing.states import find_draft
from tenants.clients.errors import ServiceError
from tenants.clients.model import Attachment
from tenants.clients.telegram import MAX_DOWNLOAD_BYTES
from tenants.context import Context
from tenants.errors import InvalidInput

MAX_VOICE_SECONDS = 300


def receive(chat: Chat, incoming: Incoming, file: File) -> None:
    question, chat.question = chat.question, None
    if file.is_media:
        _receive_media(chat, incoming, file, question)
    elif file.kind != "voice":
        imports.receive(chat, file, incoming.message_id)
    elif file.seconds > MAX_VOICE_SECONDS:
        raise InvalidInput(f"That voice note is {file.seconds} seconds long; the limit is {MAX_VOICE_SECONDS}.")
    else:
        chat.later(transcribe, file_id=file.id, mime=file.mime or "audio/ogg")


@routes.answer
def take_more_media(chat: Chat, text: str, *, draft_id: int, position: int, album: str) -> None:
    """Holds the place for the rest of an album, or for a smaller file. Text is a new draft as usual."""
    writing.receive(chat, text)


@routes.job
def add_media(chat: Chat, context: Context, *, draft_id: int, position: int, file_id: str) -> None:
    try:
        with tempfile.NamedTemporaryFile() as file:
            telegram().download(file_id, file)
            with stored(chat.id, Path(file.name)) as (media, note):
                attach(chat.id, draft_id, None, media, position=position)
    except (InvalidInput, ServiceError) as error:
        chat.show("draft", draft_id=draft_id, news="file_failed", note=str(error))
    else:
        # One card for a whole album.
        if not any(args["draft_id"] == draft_id and args["file_id"] != file_id for args in chat.waiting(add_media)):
            chat.show("draft", draft_id=draft_id, note=note)


@routes.job
def transcribe(chat: Chat, context: Context, *, file_id: str, mime: str) -> None:
    require_hearing(context)
    note = io.BytesIO()
    telegram().download(file_id, note)
    chat.show("draft", draft_id=draft_from_voice_note(context, Attachment(note.getvalue(), mime)).pk)


def _receive_media(chat: Chat, incoming: Incoming, file: File, question: Question | None) -> None:
    # The draft comes first, so that the caption is kept whatever becomes of the file.
    is_for_existing = question is not None and _wants_media(chat, question, incoming)
    if question and is_for_existing:
        draft_id, position = question.state["draft_id"], question.state.get("position", 0)
        part = find_draft(chat.id, draft_id).parts.get(position=position)
        if incoming.text and (not part.text or question.name == editing.take_text.__name__):
            edit_part(chat.id, draft_id, None, position=position, text=incoming.text)
    else:
        draft_id, position = create_draft(chat.user, [incoming.text]).pk, 0

    is_too_big = file.size > MAX_DOWNLOAD_BYTES
    if is_too_big or incoming.album:
        chat.expect(take_more_media, draft_id=draft_id, position=position, album=incoming.album)
    if is_too_big:
        chat.say("draft", draft_id=draft_id, news="file_too_big", file_size=file.size)
    else:
        is_more = bool(incoming.album) and question is not None and question.state.get("album") == incoming.album
        chat.later(add_media, quietly=is_more, draft_id=draft_id, position=position, file_id=file.id)


def _wants_media(chat: Chat, question: Question, incoming: Incoming) -> bool:
    if question.name == take_more_media.__name__:
        if album := question.state["album"]:
            return album == incoming.album
        # A smaller file in place of one that was too big, unless its caption says that it is another post.
        return incoming.text in ("", find_draft(chat.id, question.state["draft_id"]).text)
    return question.name in (editing.take_text.__name__, editing.take_image_description.__name__)
