"""A spreadsheet sent to the bot: previewed, then scheduled."""

import io
from typing import Any

from contentbot.bot import routes
from contentbot.bot.api import telegram
from contentbot.bot.chat import Chat
from contentbot.bot.handlers import keys, watching, writing
from contentbot.bot.incoming import File
from publishing.importing import carry_out, plan_import
from publishing.sheets.table import MAX_BYTES
from tenants.context import Context
from tenants.decoding import decode_text
from tenants.errors import InvalidInput
from tenants.keytext import looks_like_key
from twitter.sources.opml import is_opml

SHOWN_ROWS = 5
SHOWN_PROBLEMS = 100
MAX_KEY_FILE_BYTES = 20_000


def receive(chat: Chat, file: File, message_id: int | None) -> None:
    if file.size > MAX_BYTES:
        raise InvalidInput(f"That file is {file.size / 2**20:.1f} MB; a spreadsheet can be {MAX_BYTES // 2**20} MB.")
    chat.later(preview, file_id=file.id, message_id=message_id, day_first=None)


@routes.job
def preview(chat: Chat, context: Context, *, file_id: str, message_id: int, day_first: bool | None) -> None:
    data = _download(file_id)
    if is_opml(data):
        watching.watch_opml(chat, context, data)
        return
    try:
        plan = plan_import(chat.user, data, day_first=day_first)
    except InvalidInput:
        if not (text := _keys_in(data)):
            raise
        chat.erase(message_id)
        keys.receive(chat, text)
        return
    chat.expect(
        await_decision, file_id=file_id, message_id=message_id, day_first=day_first, fingerprint=plan.fingerprint
    )
    chat.show(
        "import_preview",
        message_id=message_id,
        count=len(plan.new),
        already_imported=plan.already_imported,
        repeats=len(plan.repeats),
        price=float(plan.price),
        rows=[{"text": row.text[:200], "at": row.at.isoformat()} for row in plan.new[:SHOWN_ROWS]],
        notices=[[row.number, row.notice] for row in plan.new if row.notice][:SHOWN_ROWS],
        problems=plan.problems[:SHOWN_PROBLEMS],
        problem_count=len(plan.problems),
        is_ambiguous=plan.needs_date_order,
    )


@routes.answer
def await_decision(chat: Chat, text: str, **_: Any) -> None:
    """Holds the file for the preview's buttons. Text is a new draft as usual."""
    writing.receive(chat, text)


@routes.button("dates")
def settle_dates(chat: Chat, message_id: int, day_first: bool) -> None:
    chat.later(preview, file_id=_previewed(chat, message_id)["file_id"], message_id=message_id, day_first=day_first)


@routes.button("import")
def confirm(chat: Chat, message_id: int) -> None:
    state = _previewed(chat, message_id)
    chat.later(schedule_rows, file_id=state["file_id"], day_first=state["day_first"], fingerprint=state["fingerprint"])


@routes.job
def schedule_rows(chat: Chat, context: Context, *, file_id: str, day_first: bool | None, fingerprint: str) -> None:
    plan = plan_import(chat.user, _download(file_id), day_first=day_first)
    if plan.fingerprint != fingerprint:
        raise InvalidInput("The rows no longer match the preview, so nothing was scheduled. Send the file again.")
    carry_out(chat.user, plan)
    chat.show("imported", count=len(plan.new))


def _previewed(chat: Chat, message_id: int) -> dict[str, Any]:
    question = chat.interrupted
    if not question or question.name != await_decision.__name__ or question.state["message_id"] != message_id:
        raise InvalidInput("That preview is closed. See /queue, or send the file again: no row is scheduled twice.")
    # If the job fails, the preview's buttons work again.
    chat.question = question
    return question.state


def _download(file_id: str) -> bytes:
    file = io.BytesIO()
    telegram().download(file_id, file)
    return file.getvalue()


def _keys_in(data: bytes) -> str:
    """People also send their .env file."""
    try:
        text = decode_text(data) if len(data) <= MAX_KEY_FILE_BYTES else ""
    except InvalidInput:
        return ""
    return text if looks_like_key(text) else ""
