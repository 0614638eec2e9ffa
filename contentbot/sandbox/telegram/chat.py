"""A private chat from the user's side: what they can do, and what they see."""

import mimetypes
import re
import time
from itertools import count
from typing import TYPE_CHECKING

from ..pictures import picture
from ..wire import Json
from .errors import bad_request, error
from .formatting import Formatted, utf16_length
from .models import BOT, Button, File, Message, Toast

if TYPE_CHECKING:
    from .world import World

_DETECTED = (
    ("bot_command", re.compile(r"(?<!\S)/[A-Za-z0-9_]{1,64}(?:@\w+)?(?![\w/])")),
    ("url", re.compile(r"https?://\S*[^\s.,;:!?)]")),
)


class Chat:
    def __init__(self, world: "World", chat_id: int, first_name: str) -> None:
        self.id = chat_id
        self.user: Json = {"id": chat_id, "is_bot": False, "first_name": first_name, "language_code": "en"}
        self.profile: Json = {"id": chat_id, "first_name": first_name, "type": "private"}
        self.blocked = False
        self.deactivated = False
        self.toasts: list[Toast] = []
        self.actions: list[str] = []
        self.by_id: dict[int, Message] = {}
        self._world = world
        self._ids = count(1)

    @property
    def transcript(self) -> list[Message]:
        with self._world.lock:
            return list(self.by_id.values())

    @property
    def messages(self) -> list[Message]:
        return [message for message in self.transcript if message.from_bot]

    @property
    def own_messages(self) -> list[Message]:
        return [message for message in self.transcript if not message.from_bot]

    @property
    def last(self) -> Message:
        if not (messages := self.messages):
            raise LookupError(f"The bot has no messages in chat {self.id}")
        return messages[-1]

    def say(self, text: str, entities: list[Json] | None = None, reply_to: Message | None = None) -> Json:
        return self._send(_typed(text, entities), reply_to=reply_to)

    def send_rich(self, blocks: list[Json]) -> Json:
        """A rich message has blocks, and no text."""
        with self._world.lock:
            message = self.add_message(self.user, Formatted())
            message.rich = {"blocks": blocks}
            return self._deliver("message", message)

    def send_photo(
        self, data: bytes, caption: str | None = None, album: str | int | None = None, reply_to: Message | None = None
    ) -> Json:
        # Telegram lists several sizes, smallest first; a bot that takes the first gets the wrong bytes.
        thumbnail = self._world.keep(File("photo", picture("thumbnail", 90, 51)))
        return self._send(_typed(caption), File("photo", data, thumbnail=thumbnail), album, reply_to)

    def send_video(
        self, data: bytes, caption: str | None = None, size: int | None = None, album: str | int | None = None
    ) -> Json:
        return self._send(_typed(caption), File("video", data, "video.mp4", "video/mp4", size), album)

    def send_animation(self, data: bytes, caption: str | None = None) -> Json:
        name = "animation.gif" if data.startswith(b"GIF8") else "animation.gif.mp4"
        return self._send(_typed(caption), File("animation", data, name, mime_type(name)))

    def send_document(
        self,
        data: bytes,
        name: str,
        caption: str | None = None,
        size: int | None = None,
        reply_to: Message | None = None,
    ) -> Json:
        return self._send(_typed(caption), File("document", data, name, mime_type(name), size), reply_to=reply_to)

    def send_voice(self, data: bytes, reply_to: Message | None = None) -> Json:
        return self._send(Formatted(), File("voice", data, mime_type="audio/ogg"), reply_to=reply_to)

    def send_sticker(self) -> Json:
        return self._send(Formatted(), File("sticker", picture("sticker", 128, 128)))

    def edit(self, message_id: int, text: str, entities: list[Json] | None = None) -> Json:
        with self._world.lock:
            message = self.by_id[message_id]
            if message.from_bot:
                raise ValueError("A user cannot edit the bot's message")
            message.change(_typed(text, entities), None)
            return self._deliver("edited_message", message)

    def button(self, label: str, message: Message | int | None = None) -> tuple[Message, Button]:
        """From the newest message with such a button; within it, an exact label wins."""
        searched = self.messages[::-1]
        if message is not None:
            searched = [self.by_id[message] if isinstance(message, int) else message]
        for candidate in searched:
            if matches := [button for button in candidate.buttons if label in button.label]:
                return candidate, min(matches, key=lambda button: (button.label != label, _words(button) != label))
        seen = "".join(f"\n  {candidate!r}" for candidate in searched[:8]) or " no messages"
        raise LookupError(f"No button says {label!r}. Newest first, chat {self.id} has:{seen}")

    def press(self, label: str, message: Message | int | None = None) -> Json:
        with self._world.lock:
            holder, button = self.button(label, message)
            if button.data is None:
                raise LookupError(f"{button!r} sends nothing to the bot")
            return self.press_data(button.data, holder.id)

    def press_data(self, data: str, message_id: int | None = None) -> Json:
        """A client can send any data. By default it comes from the message that offers it, else the newest."""
        with self._world.lock:
            if message_id is None and (messages := self.messages):
                offering = [message for message in messages if any(b.data == data for b in message.buttons)]
                message_id = (offering or messages)[-1].id
            query = {
                "id": self._world.open_press(self),
                "from": dict(self.user),
                "chat_instance": str(self.id),
                "data": data,
            }
            if message_id in self.by_id:
                query["message"] = self.by_id[message_id].as_json()
            elif message_id is not None:
                query["message"] = {"message_id": message_id, "chat": dict(self.profile), "date": 0}
            return self._world.updates.push("callback_query", query)

    def block(self) -> Json:
        return self._set_blocked(True)

    def unblock(self) -> Json:
        return self._set_blocked(False)

    def check_open(self, *, for_editing: bool = False) -> None:
        """Refuse any call of the bot's that this chat would."""
        if self.deactivated:
            raise error(403, "Forbidden: user is deactivated")
        if self.blocked:
            raise error(403, "Forbidden: bot was blocked by the user")

    def check_sending(self, topic_id: int | None) -> None:
        if topic_id is not None:
            raise bad_request("message thread not found")

    def may_delete(self, message: Message) -> bool:
        return True

    def add_message(self, sender: Json, content: Formatted, media: File | None = None) -> Message:
        message = Message(next(self._ids), self.profile, sender, content, media and self._world.keep(media))
        self.by_id[message.id] = message
        return message

    def _send(
        self,
        content: Formatted,
        media: File | None = None,
        album: str | int | None = None,
        reply_to: Message | None = None,
    ) -> Json:
        with self._world.lock:
            message = self.add_message(self.user, content, media)
            message.album = None if album is None else str(album)
            message.reply_to = reply_to
            return self._deliver("message", message)

    def _deliver(self, kind: str, message: Message) -> Json:
        return self._world.updates.push(kind, message.as_json())

    def _set_blocked(self, blocked: bool) -> Json:
        member, kicked = {"user": BOT, "status": "member"}, {"user": BOT, "status": "kicked", "until_date": 0}
        with self._world.lock:
            self.blocked = blocked
            change = {
                "chat": dict(self.profile),
                "from": dict(self.user),
                "date": int(time.time()),
                "old_chat_member": member if blocked else kicked,
                "new_chat_member": kicked if blocked else member,
            }
            return self._world.updates.push("my_chat_member", change)


def mime_type(name: str) -> str:
    return mimetypes.guess_type(name)[0] or "application/octet-stream"


def _words(button: Button) -> str:
    """The label without the emoji around it."""
    return re.sub(r"^\W+|\W+$", "", button.label)


def _typed(text: str | None, entities: list[Json] | None = None) -> Formatted:
    text = text or ""
    detected: list[Json] = [
        {"type": kind, "offset": utf16_length(text[: match.start()]), "length": utf16_length(match[0])}
        for kind, pattern in _DETECTED
        for match in pattern.finditer(text)
    ]
    given = entities or []
    merged = given + [entity for entity in detected if entity not in given]
    return Formatted(text, text, sorted(merged, key=lambda entity: entity["offset"]))
