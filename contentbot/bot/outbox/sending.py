"""The Telegram calls that make up one notice."""

import hashlib
import io
import re
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import PurePath
from typing import Any

from django.conf import settings
from django.utils import timezone

from contentbot.bot import places
from contentbot.bot.client import await_turn, telegram
from contentbot.bot.outbox.documents import as_documents
from contentbot.bot.outbox.messages import Message
from publishing.media.storage import StorageDown, open_stored
from publishing.models import Media
from tenants.clients.errors import Refused, TryLater
from tenants.clients.telegram import MAX_UPLOAD_BYTES, UPLOAD_TIMEOUT_FACTOR
from tenants.models import Notice

_SENT_AS = {Media.Kind.IMAGE: "photo", Media.Kind.GIF: "animation", Media.Kind.VIDEO: "video"}
_NO_TOPIC = re.compile(r"message thread not found|TOPIC_CLOSED|TOPIC_DELETED", re.IGNORECASE)
_MUTED = re.compile(r"not enough rights to send text|have no rights to send|CHAT_WRITE_FORBIDDEN", re.IGNORECASE)


def claim_expiry(*, timeouts: int = 1) -> datetime:
    """Short, because if the sender dies, its chat hears nothing until then."""
    return timezone.now() + timedelta(seconds=settings.HTTP_TIMEOUT_SECONDS * (timeouts + 1))


class Sender:
    """Remembers on the notice which pieces have gone, so that a retry repeats none of them."""

    def __init__(self, notice: Notice, *, patiently: bool = True) -> None:
        self._notice = notice
        self._patiently = patiently
        self._has_called = False
        self._is_in_mid_piece = False
        # A topic that is closed or gone gives way to the team's own, and that to General.
        self._topics = list(dict.fromkeys([notice.topic_id or notice.chat.topic_id, notice.chat.topic_id, None]))
        if notice.is_answer and not notice.topic_id:
            self._topics.reverse()
        self.place = places.chat_of(notice.chat)
        if notice.is_private and notice.member:
            self.place, self._topics = places.private_chat_of(notice.member), [None]

    def send(self, message: Message) -> int | None:
        """Returns the id, as it is stored, of the message that has the buttons."""
        return self.place.stored(self._send(message))

    def erase(self, stored_id: int) -> None:
        if message_id := self.place.message_id(stored_id):
            with suppress(Refused):
                telegram().call("deleteMessage", chat_id=self.place.chat_id, message_id=message_id)

    def _send(self, message: Message) -> int | None:
        *earlier, last = message.texts
        buttons = {"inline_keyboard": message.keyboard}
        if message.document:
            # A retry sends every volume again: those of two different writings would not fit together.
            sent_ids = [
                self._call("sendDocument", files={"document": document}, caption=last, parse_mode="HTML")["message_id"]
                for document in as_documents(*message.document)
            ]
            return sent_ids[-1]
        replaced = message.edits_only or message.replaces or self._notice.replaces
        edited = None if message.is_new else self.place.message_id(replaced)
        if edited and not earlier and not message.media and not message.picture:
            # A message that is too old or was deleted cannot be edited.
            with suppress(Refused):
                self._edit(edited, last, buttons)
                return edited
        if message.edits_only:
            return None

        caption = {"caption": last, "parse_mode": "HTML", "reply_markup": buttons}
        if message.is_caption and not replaced and (sent_id := self._send_media(message.media[0], **caption)):
            return sent_id
        if message.picture and self._is_new("picture"):
            self._call("sendPhoto", files={"photo": ("picture.png", io.BytesIO(message.picture()))})
            self._done("picture")
        for media in message.media:
            if self._is_new(piece := f"media:{media.pk}"):
                self._send_media(media)
                self._done(piece)
        for index, text in enumerate(earlier):
            if self._is_new(piece := f"text:{index}:{hashlib.sha256(text.encode()).hexdigest()[:16]}"):
                self._call("sendMessage", **_text(text))
                self._done(piece)
        if replaced and self._is_new("replaced"):
            self.erase(replaced)
            self._done("replaced")
        prompt = {"force_reply": True, "selective": True} if message.wants_reply else None
        sent = self._call("sendMessage", reply_markup=buttons if message.keyboard else prompt, **_text(last))
        return sent["message_id"]

    def _edit(self, message_id: int, markup: str, buttons: dict[str, Any]) -> None:
        try:
            self._call("editMessageText", message_id=message_id, reply_markup=buttons, **_text(markup))
        except Refused as error:
            if "no text in the message" not in str(error):
                raise
            try:
                caption = {"caption": markup, "parse_mode": "HTML"}
                self._call("editMessageCaption", message_id=message_id, reply_markup=buttons, **caption)
            except Refused:
                # What it says now is too long for a caption, and what it said before is no longer true.
                telegram().call("deleteMessage", chat_id=self.place.chat_id, message_id=message_id)
                raise

    def _send_media(self, media: Media, **caption: Any) -> int | None:
        """Returns the id of its message, unless it could not be shown."""
        if media.size > MAX_UPLOAD_BYTES:
            return None
        field = _SENT_AS[Media.Kind(media.kind)]
        if media.telegram_file_id:
            with suppress(Refused):
                return self._call(f"send{field.title()}", **{field: media.telegram_file_id}, **caption)["message_id"]
        # The card need not wait for the storage, unless this is a picture that the user has never seen.
        with suppress(FileNotFoundError, *(() if media.is_generated else (StorageDown,))):
            try:
                message = self._upload(media, field, **caption)
            except Refused:
                # Telegram will not show every shape of picture that X will.
                return self._upload(media, "document", **caption)["message_id"]
            # A video with no sound comes back as an animation, whose id is no use for sending a video.
            if sent := message.get(field):
                file_id = (sent[-1] if field == "photo" else sent)["file_id"]
                Media.objects.for_chat(media.chat_id).filter(pk=media.pk).update(telegram_file_id=file_id)
            return message["message_id"]
        return None

    def _upload(self, media: Media, field: str, **caption: Any) -> dict[str, Any]:
        with open_stored(media) as file:
            files = {field: (PurePath(media.file.name or "").name, file)}
            return self._call(f"send{field.title()}", files=files, **caption)

    def _call(self, method: str, **fields: Any) -> Any:
        notice = self._notice
        if self._has_called or "files" in fields:
            notice.due_at = claim_expiry(timeouts=UPLOAD_TIMEOUT_FACTOR if "files" in fields else 1)
            notice.save(update_fields=["due_at"])
        self._has_called = True
        is_edit = method.startswith("edit")
        # A piece that was put off between its first try and its fallback would start over for ever.
        patiently = self._patiently or self._is_in_mid_piece
        await_turn(self.place.chat_id, is_answer=notice.is_answer, is_edit=is_edit, patiently=patiently)
        self._is_in_mid_piece = not is_edit
        topic_id = None if is_edit else self._topics[0]
        try:
            return telegram().call(method, chat_id=self.place.chat_id, message_thread_id=topic_id, **fields)
        except Refused as error:
            is_shut_out = not is_edit and bool(_NO_TOPIC.search(str(error)))
            if is_shut_out and self._topics[1:]:
                self._topics.pop(0)
                for _, file in fields.get("files", {}).values():
                    file.seek(0)
                return self._call(method, **fields)
            if is_shut_out or _MUTED.search(str(error)):
                # One of the group's admins can undo that, so the notice waits.
                raise TryLater(str(error)) from None
            raise

    def _is_new(self, piece: str) -> bool:
        return piece not in self._notice.progress

    def _done(self, piece: str) -> None:
        self._is_in_mid_piece = False
        self._notice.progress.append(piece)
        self._notice.save(update_fields=["progress"])


def _text(markup: str) -> dict[str, Any]:
    return {"text": markup, "parse_mode": "HTML", "link_preview_options": {"is_disabled": True}}
