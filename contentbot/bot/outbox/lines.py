"""Lines for people who have no outbox, such as strangers. Each is sent once, and nothing of it is stored."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings

from contentbot.bot.client import await_turn, telegram
from contentbot.bot.outbox.messages import words
from tenants.clients.errors import ServiceError
from tenants.runtime import db_pool


@dataclass(frozen=True)
class Line:
    chat_id: int
    kind: str
    values: dict[str, Any] = field(default_factory=dict)
    topic_id: int | None = None
    # Groups that nobody has set up share one pace, so that not even their ids are written down.
    is_for_unknown_group: bool = False


@dataclass
class Outcome:
    """What an update leads to, besides the rows that its handler wrote."""

    toast: str = ""
    is_alert: bool = False
    lines: list[Line] = field(default_factory=list)


def say(line: Line) -> None:
    keyboard: list[list[dict[str, str]]] = [[]]
    text = words(line.kind, is_open=settings.SIGNUP == "open", keyboard=keyboard, **line.values)
    rows = [row for row in keyboard if row]
    with db_pool.database(), suppress(ServiceError):
        await_turn(0 if line.is_for_unknown_group else line.chat_id, is_answer=True)
        telegram().call(
            "sendMessage",
            chat_id=line.chat_id,
            message_thread_id=line.topic_id,
            text=text,
            parse_mode="HTML",
            reply_markup={"inline_keyboard": rows} if rows else None,
        )
