"""The threads that handle updates and send answers. Chats take turns, so a busy one holds up no other."""

import time
from functools import partial

from contentbot.bot.inbox import updates
from contentbot.bot.outbox import notices
from contentbot.lanes import Lane
from tenants.clients.web.http import waiting

# SQLite's write lock goes to whoever asks at the right moment, so a backlog has to leave gaps.
_BACKLOG_REST_SECONDS = 0.015


class Answering:
    """A chat's first update is handled at once. Any behind it join the backlog, which has one thread."""

    def __init__(self) -> None:
        send = partial(notices.deliver_next, answers=True, patiently=False)
        self.answers: Lane[int] = Lane("answers", work=send, threads=16, in_turns=True, is_urgent=True)
        self.backlog = Lane("backlog", work=self._handle_from_backlog, threads=1, in_turns=True, is_urgent=True)
        self.arrivals = Lane("updates", work=self._handle_arrival, threads=2, is_urgent=True)

    def submit(self, chat_id: int) -> None:
        (self.backlog if chat_id in self.backlog else self.arrivals).submit(chat_id)

    def _handle_arrival(self, chat_id: int) -> None:
        if self._handle(chat_id):
            self.backlog.submit(chat_id)

    def _handle_from_backlog(self, chat_id: int) -> bool:
        with waiting():
            time.sleep(_BACKLOG_REST_SECONDS)
        return self._handle(chat_id)

    def _handle(self, chat_id: int) -> bool:
        """Says whether the chat has more updates."""
        updates.handle_next(chat_id)
        self.answers.submit(chat_id)
        return updates.has_updates(chat_id)
