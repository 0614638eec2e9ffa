"""Posting to a channel. Nothing in it can be read back, so a post goes out at most once unless the user says so."""

import shutil
import tempfile
import weakref
from collections.abc import Callable
from typing import IO, Any

from publishing.models import Attempt, Media
from publishing.networks.base import CannotDelete, Posted, Thread, Uploaded, WriteOnlyPublisher
from publishing.networks.telegram import addresses, pace
from publishing.networks.telegram.channel import NO_RIGHTS, Channel
from publishing.networks.telegram.rules import TelegramRules
from tenants.clients.errors import NeedsUser, Reason, Refused
from tenants.context import Context
from tenants.models import Connection, Member

_SENT_AS = {Media.Kind.IMAGE: "photo", Media.Kind.GIF: "animation", Media.Kind.VIDEO: "video"}


class TelegramPublisher(WriteOnlyPublisher):
    def __init__(self, context: Context, connection: Connection) -> None:
        super().__init__(context, connection)
        self._channel, self._rules = Channel(connection.remote_id), TelegramRules(connection)
        self._files: dict[str, tuple[str, IO[bytes]]] = {}

    def check(self) -> None:
        self._require_right_to_post()
        if not self._channel.lets_the_bot_post():
            raise NeedsUser(NO_RIGHTS, Reason.LOGIN)

    def upload(self, media: Media, file: IO[bytes], on_progress: Callable[[], object]) -> Uploaded:
        """Telegram takes a file only with its post. It waits here until then."""
        waiting = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, waiting.close)
        shutil.copyfileobj(file, waiting)
        waiting.flush()
        name, kind = f"file{media.pk}", _SENT_AS[Media.Kind(media.kind)]
        self._files[name] = f"{name}.{media.mime.partition('/')[2]}", waiting
        details = {"supports_streaming": True, "width": media.width or None, "height": media.height or None}
        return Uploaded(name, None, {"type": kind, **(details if kind == "video" else {})})

    def plan(self, attempt: Attempt, thread: Thread) -> None:
        media = thread.parts[0].media
        pace.await_turn(self.connection.remote_id, self.context.deadline, messages=len(media) or 1)
        self._require_right_to_post()
        known = [post.ref["ids"][0] for post in (thread.parent, thread.root) if post and post.ref]
        attempt.plan = {
            "files": [item.upload_data for item in media],
            "reply_to": known[0] if known else self._rules.post_in(thread.reply_url),
            # Readers hear of a thread once.
            "is_quiet": thread.parent is not None,
        }

    def send(self, attempt: Attempt) -> list[Posted]:
        plan = attempt.plan
        reply = plan["reply_to"] and {"message_id": plan["reply_to"], "allow_sending_without_reply": True}
        method, content = self._content(attempt)
        sent = self._channel.call(method, reply_parameters=reply, disable_notification=plan["is_quiet"], **content)
        messages = sent if isinstance(sent, list) else [sent]
        ids = [message["message_id"] for message in messages]
        if not ids or not all(ids):
            # Telegram holds a video back while it converts it for a large channel, and gives no id.
            return [Posted(f"attempt {attempt.pk}", self._rules.profile_url())]
        name = (messages[0].get("chat") or {}).get("username") or ""
        return [Posted(str(ids[0]), f"{addresses.channel_url(self.connection.remote_id, name)}/{ids[0]}", {"ids": ids})]

    def delete(self, post: Posted) -> None:
        if not post.ref:
            raise CannotDelete(f"Telegram never told me which post that is. Delete it in the channel: {post.url}")
        self._require_right_to_post()
        for message_id in post.ref["ids"]:
            try:
                self._channel.call("deleteMessage", message_id=message_id)
            except Refused as error:
                if "can't be deleted" in str(error):
                    why = "It is too late: Telegram lets a bot delete a post for 48 hours only."
                    raise CannotDelete(f"{why} Delete it in the channel: {post.url}") from None
                if "message to delete not found" not in str(error):
                    raise

    def _content(self, attempt: Attempt) -> tuple[str, dict[str, Any]]:
        """The method and its fields. The text has no parse mode, so that it goes as it is."""
        if not attempt.media_ids:
            return "sendMessage", {"text": attempt.text}
        files = {name: self._files[name] for name in attempt.media_ids}
        items = [{key: value for key, value in each.items() if value} for each in attempt.plan["files"]]
        items[0]["caption"] = attempt.text
        if len(items) == 1:
            kind = items[0].pop("type")
            return f"send{kind.title()}", {"files": {kind: files[attempt.media_ids[0]]}, **items[0]}
        album = [item | {"media": f"attach://{name}"} for item, name in zip(items, files, strict=True)]
        return "sendMediaGroup", {"files": files, "media": album}

    def _require_right_to_post(self) -> None:
        """The account rests on one person's right, which they may have lost since."""
        user_id: int | None = self.context.chat_id
        why = "You may no longer post in that channel. Get that right back, or disconnect it in /settings."
        if self.context.tenant.is_team:
            members = Member.objects.for_chat(self.context.chat_id).exclude(role="")
            user_id = members.filter(pk=self.connection.limits.get("member")).values_list("user_id", flat=True).first()
            why = "Whoever connected it has left the team, or may no longer post there. Connect it again in /settings."
        if not user_id or not self._channel.lets_post(user_id):
            raise NeedsUser(why, Reason.LOGIN)
