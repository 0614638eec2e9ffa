"""The parts of a Telegram update that matter here."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from contentbot.bot.inbox.formatted import Span, media_blocks, spans_of
from contentbot.bot.places import Place
from tenants.parsing.decoding import storable

KINDS = ("message", "edited_message", "callback_query", "my_chat_member", "chat_member")
_FILE_KINDS = ("photo", "animation", "video", "video_note", "voice", "document")
_COMMAND = re.compile(r"/([A-Za-z_]{1,32})(?:@\w+)?(?:\s+(.*))?", re.DOTALL)
OPENING = re.compile(r"\s*/(?P<name>[A-Za-z_]{1,32})(?:@(?P<bot>\w+))?(?:\s+|$)")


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
    user_id: int = 0
    addressee: str = ""  # the bot that its command names
    is_new_post: bool = False  # it began with /draft, which is left out of its text
    # Only in a group
    title: str = ""
    topic_id: int | None = None
    is_anonymous: bool = False
    held_a_key: bool = False
    gone_id: int | None = None  # of a person who has left it

    @classmethod
    def parse(cls, update: dict[str, Any]) -> Self | None:
        """None for anything but a group, or one person's private chat with the bot."""
        kind = next((kind for kind in KINDS if kind in update), None)
        if kind is None:
            return None
        event = update[kind]
        sender = event.get("from") or {}
        message = event.get("message") or {} if kind == "callback_query" else event
        chat = message.get("chat") or {"id": sender.get("id"), "type": "private"}
        if type(chat.get("id")) is not int or type(sender.get("id")) is not int:
            return None
        known = {"kind": kind, "chat_id": chat["id"], "user_id": sender["id"], "name": _name(sender, "first_name")}
        known["language"] = sender.get("language_code", "")
        if chat.get("type") in ("group", "supergroup") and chat["id"] < 0:
            known["title"] = _name(chat, "title")
            # A reply outside any topic has a thread's id too, which cannot be sent to.
            known["topic_id"] = message.get("message_thread_id") if message.get("is_topic_message") else None
        elif chat.get("type") != "private" or chat["id"] != sender["id"] or kind == "chat_member":
            return None
        if kind == "my_chat_member":
            return cls(**known, has_blocked=is_gone(event["new_chat_member"]))
        if kind == "chat_member":
            member = event["new_chat_member"]
            return cls(**known, gone_id=member["user"]["id"]) if is_gone(member) else None
        if kind == "callback_query":
            shown = message.get("message_id") if message.get("date") else None
            return cls(**known, message_id=shown, press_id=event["id"], button_data=event.get("data", ""))
        return cls(**known, **_content(message))

    @property
    def is_in_group(self) -> bool:
        return self.chat_id < 0

    def as_stored(self, place: Place) -> Self:
        return replace(self, message_id=place.stored(self.message_id), replies_to=place.stored(self.replies_to))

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
        may_be_one = self.kind == "message" and not self.file and not self.is_new_post
        match = _COMMAND.fullmatch(self.text.strip()) if may_be_one else None
        return (match[1].lower(), match[2] or "") if match else None


def is_gone(member: dict[str, Any]) -> bool:
    """Someone who is restricted may have left too."""
    return member["status"] in ("left", "kicked") or member.get("is_member") is False


def _name(holder: dict[str, Any], field: str) -> str:
    return storable(holder.get(field, ""))[:130]


def _content(message: dict[str, Any]) -> dict[str, Any]:
    spans, replied = spans_of(message), message.get("reply_to_message", {})
    holders = [message, *media_blocks(message.get("rich_message", {}).get("blocks", ()))]
    files = [file for holder in holders if (file := _file(holder))]
    text = "".join(span.words for span in spans)
    opening, is_new_post = OPENING.match(text), False
    if opening and opening["name"].lower() == "draft" and (files or text[opening.end() :]):
        spans, text, is_new_post = _after(spans, opening.end()), text[opening.end() :], True
    return {
        "message_id": message["message_id"],
        "text": text,
        "hidden_links": tuple(span.url for span in spans if span.url),
        "file": files[0] if files else None,
        "album": message.get("media_group_id", ""),
        "spans": spans,
        "more_files": tuple(files[1:]),
        # In a topic, a message that answers nothing is said to answer the topic's opening.
        "replies_to": None if "forum_topic_created" in replied else replied.get("message_id"),
        "sent_at": message.get("date", 0),
        "addressee": (opening and opening["bot"]) or "",
        "is_new_post": is_new_post,
        "is_anonymous": "sender_chat" in message,
        "held_a_key": "held_a_key" in message,
        "gone_id": message.get("left_chat_member", {}).get("id"),
    }


def _after(spans: tuple[Span, ...], characters: int) -> tuple[Span, ...]:
    rest = []
    for span in spans:
        if words := span.words[characters:]:
            rest.append(span._replace(words=words))
        characters = max(0, characters - len(span.words))
    return tuple(rest)


def _file(message: dict[str, Any]) -> File | None:
    for kind in _FILE_KINDS:
        if found := message.get(kind):
            file = max(found, key=lambda size: size["width"]) if kind == "photo" else found
            size, mime, seconds = file.get("file_size", 0), file.get("mime_type", ""), file.get("duration", 0)
            return File(kind, file["file_id"], size, mime, seconds, file.get("file_unique_id", ""))
    return None
