"""The state of Telegram, for one bot."""

import time
from itertools import count
from typing import NamedTuple

from ..service import Service, random_token
from ..wire import Json
from .chat import Chat
from .errors import retry_after
from .group import Group, Seat
from .models import BOT, File
from .updates import Updates


class Press(NamedTuple):
    chat: Chat
    at: float
    monotonic: float


class Allowance:
    """A token bucket."""

    def __init__(self, per_second: float, burst: float) -> None:
        self._per_second, self._burst = per_second, burst
        self._left, self._at = burst, time.time()

    def seconds_until_free(self) -> float:
        now = time.time()
        self._left = min(self._burst, self._left + max(0.0, now - self._at) * self._per_second)
        self._at = now
        return max(0.0, (1 - self._left) / self._per_second)

    def spend(self) -> None:
        self._left -= 1


class World(Service):
    updates: Updates

    def __init__(self) -> None:
        self.token = f"{BOT['id']}:AA{random_token(33)}"
        self.username: str = BOT["username"]
        self._press_ids = count(4_000_000_000_000_000_001)
        super().__init__()

    def reset(self) -> None:
        if hasattr(self, "updates"):
            self.updates.end_long_poll()
        self.updates = Updates(self.lock)
        self.enforces_rate_limits = False
        self.rate_limited = 0
        self.answer_deadline = 150.0  # for a button press; Telegram does not publish the real one
        self.commands: list[Json] = []
        self.group_commands: list[Json] = []
        self.chats: dict[int, Chat] = {}
        self.files: dict[str, File] = {}
        self.presses: dict[str, Press] = {}
        self._bot_allowance = Allowance(30, 30)
        self._chat_allowances: dict[int, Allowance] = {}

    def chat(self, chat_id: int, first_name: str = "Ada") -> Chat:
        with self.lock:
            if chat_id not in self.chats:
                self.chats[chat_id] = Chat(self, chat_id, first_name)
            return self.chats[chat_id]

    def group(self, chat_id: int, title: str = "A group", bot_status: str = "member") -> Group:
        with self.lock:
            group = self.chats.setdefault(chat_id, Group(self, chat_id, title, bot_status))
            assert isinstance(group, Group)
            return group

    def seat_of(self, user_id: int) -> Seat | None:
        """Where this person is in any group."""
        groups = [chat for chat in self.chats.values() if isinstance(chat, Group)]
        return next((group.seats[user_id] for group in groups if user_id in group.seats), None)

    def keep(self, file: File) -> File:
        self.files[file.id] = file
        return file

    def open_press(self, chat: Chat) -> str:
        press_id = str(next(self._press_ids))
        self.presses[press_id] = Press(chat, time.time(), time.monotonic())
        return press_id

    def pace(self, chat: Chat, items: int = 1) -> None:
        """Count one message or album to this chat, or refuse it as too soon."""
        if not self.enforces_rate_limits:
            return
        allowances = self._bot_allowance, self._chat_allowances.setdefault(chat.id, Allowance(1, 3))
        if wait := max(allowance.seconds_until_free() for allowance in allowances):
            self.rate_limited += 1
            raise retry_after(wait)
        if isinstance(chat, Group):
            chat.count_turns(items, is_edit=False)
        for allowance in allowances:
            allowance.spend()

    def pace_edit(self, chat: Chat) -> None:
        if self.enforces_rate_limits and isinstance(chat, Group):
            chat.count_turns(1, is_edit=True)
