"""The things that exist in a Telegram chat."""

import time
from dataclasses import dataclass, field

from ..pictures import dimensions
from ..service import random_token
from ..wire import Json
from .formatting import Formatted

BOT: Json = {"id": 7000000001, "is_bot": True, "first_name": "contentbot", "username": "sandbox_contentbot"}


@dataclass(frozen=True)
class Button:
    label: str
    data: str | None = None
    url: str | None = None
    copy_text: str | None = None
    style: str | None = None


@dataclass(eq=False)
class File:
    kind: str  # photo, video, animation, document, voice or sticker
    data: bytes = field(repr=False)
    name: str = ""
    mime_type: str = "application/octet-stream"
    claimed_size: int | None = None
    id: str = field(default_factory=lambda: random_token(48), repr=False)
    thumbnail: "File | None" = field(default=None, repr=False)
    link_expires_at: float = field(default=0.0, repr=False)

    @property
    def size(self) -> int:
        return len(self.data) if self.claimed_size is None else self.claimed_size

    def as_fields(self) -> Json:
        """The fields that this file adds to a message."""
        described = self.identity()
        if self.kind in ("photo", "video", "animation", "sticker"):
            described["width"], described["height"] = dimensions(self.data)
        if self.kind == "photo":
            smaller = [self.thumbnail.identity() | {"width": 90, "height": 51}] if self.thumbnail else []
            return {"photo": [*smaller, described]}
        if self.kind == "sticker":
            return {"sticker": described | {"type": "regular", "is_animated": False, "is_video": False}}
        described["mime_type"] = self.mime_type
        if self.name:
            described["file_name"] = self.name
        if self.kind == "document":
            return {"document": described}
        fields = {self.kind: described | {"duration": 5}}
        if self.kind == "animation":  # Telegram repeats it, for the sake of old bots
            fields["document"] = self.identity() | {"file_name": self.name, "mime_type": self.mime_type}
        return fields

    def identity(self) -> Json:
        return {"file_id": self.id, "file_unique_id": self.id[:16], "file_size": self.size}


@dataclass(eq=False, repr=False)
class Message:
    id: int
    chat: Json
    sender: Json
    content: Formatted
    media: File | None = None
    markup: Json | None = None
    album: str | None = None
    reply_to: "Message | None" = None
    silent: bool = False
    at: float = field(default_factory=lambda: time.time())
    edited_at: float | None = None
    history: list[str] = field(default_factory=list)  # the text before each edit
    rich: Json | None = None
    topic_id: int | None = None
    sender_chat: Json | None = None  # when `sender` is only a stand-in
    service: Json = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Message({self.id}, {self.text!r}, buttons={[button.label for button in self.buttons]})"

    @property
    def html(self) -> str:
        return self.content.source

    @property
    def text(self) -> str:
        return self.content.text

    @property
    def links(self) -> list[str]:
        return self.content.links

    @property
    def edits(self) -> int:
        return len(self.history)

    @property
    def from_bot(self) -> bool:
        return self.sender["id"] == BOT["id"]

    @property
    def rows(self) -> list[list[Button]]:
        return [
            [
                Button(
                    b["text"], b.get("callback_data"), b.get("url"), b.get("copy_text", {}).get("text"), b.get("style")
                )
                for b in row
            ]
            for row in (self.markup or {}).get("inline_keyboard", [])
        ]

    @property
    def buttons(self) -> list[Button]:
        return [button for row in self.rows for button in row]

    def change(self, content: Formatted, markup: Json | None) -> None:
        self.history.append(self.text)
        self.content, self.markup, self.edited_at = content, markup, time.time()

    def as_json(self, with_reply: bool = True) -> Json:
        # In a supergroup a reply has a thread's id too, which is no topic and cannot be sent to.
        replied = self.reply_to.id if self.reply_to and self.chat["type"] == "supergroup" else None
        optional = {
            "message_thread_id": self.topic_id or replied,
            "is_topic_message": bool(self.topic_id),
            "sender_chat": self.sender_chat,
            **self.service,
            "caption" if self.media else "text": self.text,
            "caption_entities" if self.media else "entities": self.content.entities,
            "rich_message": self.rich,
            "media_group_id": self.album,
            "edit_date": self.edited_at and int(self.edited_at),
            "reply_markup": self.markup if self.buttons else None,
            "reply_to_message": with_reply and self.reply_to and self.reply_to.as_json(with_reply=False),
            **(self.media.as_fields() if self.media else {}),
        }
        always = {"message_id": self.id, "from": dict(self.sender), "chat": dict(self.chat), "date": int(self.at)}
        return always | {name: value for name, value in optional.items() if value}


@dataclass(frozen=True)
class Toast:
    text: str
    alert: bool
    seconds: float  # between the press and the answer
