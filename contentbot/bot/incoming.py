"""The parts of a Telegram update that matter here."""

import re
from dataclasses import dataclass
from typing import Any, Self

from tenants.decoding import storable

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
        if kind == "my_chat_member":
            return cls(**known, has_blocked=event["new_chat_member"]["status"] == "kicked")
        if kind == "callback_query":
            shown = message.get("message_id") if message.get("date") else None
            return cls(**known, message_id=shown, press_id=event["id"], button_data=event.get("data", ""))
        entities = message.get("entities") or message.get("caption_entities") or ()
        return cls(
            **known,
            message_id=message["message_id"],
            text=storable(message.get("text") or message.get("caption") or ""),
            hidden_links=tuple(entity["url"] for entity in entities if entity["type"] == "text_link"),
            file=_file(message),
            album=message.get("media_group_id", ""),
        )

    @property
    def command(self) -> tuple[str, str] | None:
        """Its name and the rest of the message."""
        match = _COMMAND.fullmatch(self.text.strip()) if self.kind == "message" and not self.file else None
        return (match[1].lower(), match[2] or "") if match else None


def _file(message: dict[str, Any]) -> File | None:
    for kind in _FILE_KINDS:
        if found := message.get(kind):
            file = max(found, key=lambda size: size["width"]) if kind == "photo" else found
            return File(
                kind, file["file_id"], file.get("file_size", 0), file.get("mime_type", ""), file.get("duration", 0)
            )
    return None
