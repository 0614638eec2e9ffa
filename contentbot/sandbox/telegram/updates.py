"""The bot's queue of updates, and long polling on it."""

import threading
import time
from collections import deque
from itertools import islice
from typing import NamedTuple

from ..wire import Json
from .errors import error

MESSAGE_LIFETIME = 86400
PRESS_LIFETIME = 150
WEEK = 7 * 86400
WEBHOOK_ACTIVE = "can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first"
OTHER_POLLER = "terminated by other getUpdates request; make sure that only one bot instance is running"


class _Queued(NamedTuple):
    update: Json
    expires_at: float


class _Poll:
    ended = False
    conflict: str | None = None


class Updates:
    def __init__(self, lock: threading.RLock) -> None:
        self.allowed: list[str] = []  # empty allows every kind but chat_member
        self.webhook: Json | None = None
        self._changed = threading.Condition(lock)
        self._queue: deque[_Queued] = deque()
        self._next_id = 900_000_001
        self._last_at: float | None = None
        self._poll: _Poll | None = None

    @property
    def pending(self) -> list[Json]:
        """Updates that the bot has not yet acknowledged."""
        with self._changed:
            return self._unexpired()

    def push(self, kind: str, payload: Json) -> Json:
        with self._changed:
            now = time.time()
            if self._last_at is not None and now - self._last_at > WEEK:
                # Telegram restarts at a random id; a lower one is the harder case for a bot.
                self._queue.clear()
                self._next_id -= 1_000_000
            update = {"update_id": self._next_id, kind: payload}
            self._next_id, self._last_at = self._next_id + 1, now
            if kind in self.allowed or not (self.allowed or kind == "chat_member"):
                lifetime = PRESS_LIFETIME if kind == "callback_query" else MESSAGE_LIFETIME
                self._queue.append(_Queued(update, now + lifetime))
                self._changed.notify_all()
            return update

    def fetch(self, offset: int, limit: int, timeout: float) -> list[Json]:
        with self._changed:
            if self.webhook:
                raise error(409, f"Conflict: {WEBHOOK_ACTIVE}")
            self.end_long_poll(OTHER_POLLER)
            self._acknowledge(offset)
            poll = self._poll = _Poll()
            self._changed.wait_for(lambda: poll.ended or self._unexpired(1), timeout)
            if poll.conflict:
                raise error(409, f"Conflict: {poll.conflict}")
            return [] if poll.ended else self._unexpired(limit)

    def end_long_poll(self, conflict: str | None = None) -> None:
        with self._changed:
            if self._poll:
                self._poll.ended, self._poll.conflict = True, conflict
                self._poll = None
                self._changed.notify_all()

    def drop_pending(self) -> None:
        self._queue.clear()

    def _acknowledge(self, offset: int) -> None:
        if offset < 0:
            while len(self._queue) > -offset:
                self._queue.popleft()
        elif offset <= self._next_id + 10:  # Telegram ignores an offset far in the future
            while self._queue and self._queue[0].update["update_id"] < offset:
                self._queue.popleft()

    def _unexpired(self, limit: int | None = None) -> list[Json]:
        now = time.time()
        return list(islice((queued.update for queued in self._queue if queued.expires_at > now), limit))
