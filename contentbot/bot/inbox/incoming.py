"""The parts of a Telegram update that matter here."""

import re
from dataclasses import dataclass
from typing import Any, Self

from contentbot.bot.inbox.formatted import Span, media_blocks, spans_of
from tenants.parsing.decoding import storable

KINDS = ("message", "edited_message", "callback_query", "my_chat_member")
_FILE_KINDS = ("photo", "animation", "video", "video_note", "voice", "document")
_COMMAND = re.compile(r"/([A-Za-z_]{1,32})(?:@\w+)?(?:\s+(.*))?", re.DOTALL)


@dataclass(frozen=True)
class File:
    kind: str
    id: str
    size: int
    mime: str
    seconds: int
    unique_id: str = ""

    @property
    def is_media(self) -> bool:
        return self.kind != "voice" and (self.kind != "document" or self.mime.startswith(("image/", "video/")))


@dataclass(frozen=True, repr=False)
class Incoming:
    kind: str
    chat_id: int
    name: str
    message_id: int | None = None
    text: str = ""
    hidden_links: tuple[str, ...] = ()
    file: File | None = None
    album: str = ""
    press_id: str = ""
    button_data: str = ""
    has_blocked: bool = False
    spans: tuple[Span, ...] = ()
    more_files: tuple[File, ...] = ()
    replies_to: int | None = None
    sent_at: int = 0
    language: str = ""  # of the sender's Telegram app

    @classmethod
    def parse(cls, update: dict[str, Any]) -> Self | None:
        """None for anything but one person's private chat with the bot."""
        kind = next((kind for kind in KINDS if kind in update), None)
        if kind is None:
            return None
        event = update[kind]
        sender = event.get("from") or {}
        message = event.get("message") or {} if kind == "callback_query" else event
        chat = message.get("chat") or {"id": sender.get("id"), "type": "private"}
        if chat.get("type") != "private" or type(chat.get("id")) is not int or chat["id"] != sender.get("id"):
            return None
        known = {"kind": kind, "chat_id": chat["id"], "name": storable(sender.get("first_name", ""))[:130]}
        known["language"] = sender.get("language_code", "")
        if kind == "my_chat_member":
            return cls(**known, has_blocked=event["new_chat_member"]["status"] == "kicked")
        if kind == "callback_query":
            shown = message.get("message_id") if message.get("date") else None
            return cls(**known, message_id=shown, press_id=event["id"], button_data=event.get("data", ""))
        spans = spans_of(message)
        holders = [message, *media_blocks(message.get("rich_message", {}).get("blocks", ()))]
        files = [file for holder in holders if (file := _file(holder))]
        return cls(
            **known,
            message_id=message["message_id"],
            text="".join(span.words for span in spans),
            hidden_links=tuple(span.url for span in spans if span.url),
            file=files[0] if files else None,
            album=message.get("media_group_id", ""),
            spans=spans,
            more_files=tuple(files[1:]),
            replies_to=message.get("reply_to_message", {}).get("message_id"),
            sent_at=message.get("date", 0),
        )

    @property
    def written_out(self) -> str:
        """The text, with each hidden link's address after its words."""
        return "".join(span.written_out for span in self.spans) or self.text

    @property
    def addresses(self) -> str:
        """The text, with each hidden link's address in place of its words."""
        return "".join(f" {span.url} " if span.url else span.words for span in self.spans).strip() or self.text

    @property
    def command(self) -> tuple[str, str] | None:
        """Its name and the rest of the message."""
        match = _COMMAND.fullmatch(self.text.strip()) if self.kind == "message" and not self.file else None
        return (match[1].lower(), match[2] or "") if match else None


def _file(message: dict[str, Any]) -> File | None:
    for kind in _FILE_KINDS:
        if found := message.get(kind):
            file = max(found, key=lambda size: size["width"]) if kind == "photo" else found
            size, mime, seconds = file.get("file_size", 0), file.get("mime_type", ""), file.get("duration", 0)
            return File(kind, file["file_id"], size, mime, seconds, file.get("file_unique_id", ""))
    return None
