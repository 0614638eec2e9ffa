"""A group: who is in it, what the bot hears of it, and what the bot may do there."""

import re
import time
from collections import defaultdict, deque
from typing import TYPE_CHECKING

from ..wire import Json
from .chat import Chat
from .errors import bad_request, error, retry_after
from .formatting import Formatted
from .models import BOT, File, Message

if TYPE_CHECKING:
    from .world import World

A_MINUTE = 20  # sends, and as many edits
ANONYMOUS_ADMIN: Json = {"id": 1087968824, "is_bot": True, "first_name": "Group", "username": "GroupAnonymousBot"}
_COMMAND = re.compile(r"/\w+(?:@(\w+))?")
_GONE = ("left", "kicked")


class Group(Chat):
    """It begins as a basic group, in which the bot has `bot_status` and is in privacy mode."""

    def __init__(self, world: "World", chat_id: int, title: str, bot_status: str = "member") -> None:
        super().__init__(world, chat_id, title)
        self.profile = {"id": chat_id, "title": title, "type": "group"}
        self.statuses = {BOT["id"]: bot_status}
        self.seats: dict[int, Seat] = {}
        self.topics: dict[int, Message] = {}
        self.closed_topics: set[int | None] = set()  # None is General
        self.is_bot_muted = False
        self.has_other_bot = False  # which wrote there after ours
        self.upgraded_to: Group | None = None
        self._recent: dict[bool, deque[float]] = defaultdict(deque)

    @property
    def is_bot_admin(self) -> bool:
        return self.statuses[BOT["id"]] == "administrator"

    def seat(self, user_id: int, first_name: str = "Someone") -> "Seat":
        """The group as this person has it. They join if they are new to it."""
        with self._world.lock:
            if user_id not in self.seats:
                self.seats[user_id], self.statuses[user_id] = Seat(self, user_id, first_name), "member"
            return self.seats[user_id]

    def open_topic(self, by: "Seat", name: str) -> int:
        if self.profile["type"] != "supergroup":
            raise ValueError("Only a supergroup has topics")
        self.profile["is_forum"] = True
        opening = self.note(by.user, forum_topic_created={"name": name, "icon_color": 0})
        opening.topic_id, self.topics[opening.id] = opening.id, opening
        return opening.id

    def upgrade(self, by: "Seat", *, with_second_message: bool = True) -> "Group":
        """Its people move to a supergroup, which has another id and numbers its messages anew."""
        with self._world.lock:
            new = self.upgraded_to = self._world.group(self.id - 10**12, self.profile["title"], "left")
            new.profile["type"], new.seats = "supergroup", self.seats
            new.statuses = self.statuses | {BOT["id"]: "left"}
            for seat in self.seats.values():
                seat.sit_in(new)
            new.set_status(BOT, self.statuses[BOT["id"]], by=by.user, is_announced=False)
            self.note(by.user, migrate_to_chat_id=new.id)
            if with_second_message:
                new.note(by.user, migrate_from_chat_id=self.id)
            return new

    def set_status(self, user: Json, status: str, *, by: Json, is_announced: bool = True) -> None:
        """Telegram tells a bot of its own changes, and of other people's only if it is an admin."""
        with self._world.lock:
            old, self.statuses[user["id"]] = self.statuses[user["id"]], status
            if user == BOT or self.is_bot_admin:
                change = {"chat": dict(self.profile), "from": by, "date": int(time.time())}
                change |= {"old_chat_member": _member(user, old), "new_chat_member": _member(user, status)}
                self._world.updates.push("my_chat_member" if user == BOT else "chat_member", change)
            if is_announced and status in _GONE:
                self.note(by, even_if_gone=user == BOT, left_chat_member=user)
            elif is_announced and old in _GONE:
                self.note(by, new_chat_members=[user])

    def note(self, sender: Json, *, even_if_gone: bool = False, **service: object) -> Message:
        with self._world.lock:
            message = self.add_message(sender, Formatted())
            message.service = service
            if even_if_gone or self.statuses[BOT["id"]] not in _GONE:
                self._world.updates.push("message", message.as_json())
            return message

    def is_heard(self, message: Message) -> bool:
        """Where Telegram does not say, as for a command in a caption, the bot hears the less."""
        if self.statuses[BOT["id"]] in _GONE:
            return False
        if self.is_bot_admin or (message.reply_to and message.reply_to.from_bot):
            return True
        command = None if message.media else _COMMAND.match(message.text)
        return bool(command) and (command[1] == BOT["username"] if command and command[1] else not self.has_other_bot)

    def check_open(self, *, for_editing: bool = False) -> None:
        if self.upgraded_to and not for_editing:
            why = "Bad Request: group chat was upgraded to a supergroup chat"
            raise error(400, why, migrate_to_chat_id=self.upgraded_to.id)
        if (status := self.statuses[BOT["id"]]) in _GONE:
            why = "was kicked from" if status == "kicked" else "is not a member of"
            raise error(403, f"Forbidden: bot {why} the {self.profile['type']} chat")

    def check_sending(self, topic_id: int | None) -> None:
        if self.is_bot_muted:
            raise bad_request("not enough rights to send text messages to the chat")
        if topic_id is not None and topic_id not in self.topics:
            raise bad_request("message thread not found")
        if topic_id in self.closed_topics:
            raise bad_request("TOPIC_CLOSED")

    def may_delete(self, message: Message) -> bool:
        return message.from_bot or self.is_bot_admin

    def count_turns(self, turns: int, *, is_edit: bool) -> None:
        recent, now = self._recent[is_edit], time.time()
        while recent and recent[0] <= now - 60:
            recent.popleft()
        if len(recent) + turns > A_MINUTE:
            self._world.rate_limited += 1
            raise retry_after(recent[0] + 60 - now)
        recent.extend([now] * turns)

    def member(self, user_id: int) -> Json:
        """Only an admin can count on an answer. Any other bot gets one for people whom it has heard."""
        seat = self.seats.get(user_id)
        if seat is None or not (self.is_bot_admin or seat.was_heard):
            raise bad_request("member not found")
        return _member(seat.user, self.statuses[user_id])


class Seat(Chat):
    """One person's side of a group. They write in `topic_id`, and may hide behind the group's own name."""

    def __init__(self, group: Group, user_id: int, first_name: str) -> None:
        super().__init__(group._world, user_id, first_name)
        self.topic_id: int | None = None
        self.is_anonymous = False
        self.was_heard = False
        self.sit_in(group)

    def sit_in(self, group: Group) -> None:
        self.group = group
        self.id, self.profile, self.by_id = group.id, group.profile, group.by_id

    def follow_link(self, url: str) -> Json:
        """Open a `startgroup` link, and pick this group."""
        if not (code := re.fullmatch(rf"https://t\.me/{BOT['username']}\?startgroup=([\w-]{{1,64}})", url, re.ASCII)):
            raise ValueError(f"{url} adds no bot to a group")
        if self.group.statuses[BOT["id"]] in _GONE:
            self.set_bot("member")
        return self.say(f"/start@{BOT['username']} {code[1]}")

    def set_bot(self, status: str) -> None:
        self.group.set_status(BOT, status, by=self.user)

    def leave(self) -> None:
        self.group.set_status(self.user, "left", by=self.user)

    def remove(self, other: "Seat") -> None:
        self.group.set_status(other.user, "kicked", by=self.user)

    def add_message(self, sender: Json, content: Formatted, media: File | None = None) -> Message:
        if self.group.statuses[sender["id"]] in _GONE:
            raise ValueError("Only someone who is in a group can write there")
        message = self.group.add_message(ANONYMOUS_ADMIN if self.is_anonymous else sender, content, media)
        message.sender_chat = self.profile if self.is_anonymous else None
        return message

    def _deliver(self, kind: str, message: Message) -> Json:
        if kind == "message":
            message.topic_id = message.reply_to.topic_id if message.reply_to else self.topic_id
            message.reply_to = message.reply_to or self.group.topics.get(message.topic_id or 0)
        if not self.group.is_heard(message):
            return {}
        self.was_heard = True
        return super()._deliver(kind, message)


def _member(user: Json, status: str) -> Json:
    return {"user": user, "status": status} | ({"until_date": 0} if status == "kicked" else {})
