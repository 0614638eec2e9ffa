"""Hearing a user out before anything is published for them: they may have said /pause, or pressed Delete."""

import logging
import math
import threading
import time
from contextlib import suppress

from django.conf import settings
from django.db.models import Max

from contentbot.bot.inbox import receiving, updates
from contentbot.bot.models import Update
from tenants.clients.errors import ServiceError
from tenants.clients.telegram import TelegramClient
from tenants.clients.web.http import waiting
from tenants.models import Tenant
from tenants.runtime import leases

logger = logging.getLogger(__name__)

_ASK_EVERY_SECONDS = 1.0
_ASK_TIMEOUT_SECONDS = 3.0
_LOOK_SECONDS = 0.2
# An answer goes stale while a backlog or a connection is waited for. A very busy bot may never have a fresh one.
_ASKS_IN_A_ROW = 5
# In units of SHORT_RETRY_SECONDS. A backlog gets long enough for a killed poller's lease to run out.
_SILENT, _BEHIND = "does not answer", "has updates that are not arriving"
_PATIENCE = {_SILENT: 1, _BEHIND: 3}
# Trouble that was waited out this recently gets only a short wait.
_REMEMBER_SECONDS = 300
_PATIENCE_AGAIN = 0.2


class Listener:
    """For one run through one user's queue."""

    def __init__(self, chat_id: int) -> None:
        self._chat_id = chat_id
        self._has_asked = False

    def should_stop(self) -> bool:
        """Handle all that the user has said, even what is still at Telegram, and say whether posts have to wait.

        They do if that stopped the user, and for as long as Telegram cannot be heard.
        """
        is_heard = not settings.TELEGRAM_BOT_TOKEN or self._hear()
        has_stopped = handle_stored(self._chat_id) and not Tenant.objects.working().filter(pk=self._chat_id).exists()
        return has_stopped or not is_heard

    def _hear(self) -> bool:
        """It asks at least once. After that, a fresh answer that another thread got will do."""
        for _ in range(_ASKS_IN_A_ROW):
            is_heard, as_of = _backlog.verdict
            if self._has_asked and time.monotonic() < as_of + _ASK_EVERY_SECONDS:
                return is_heard
            _backlog.await_verdict()
            self._has_asked = True
        return _backlog.verdict[0]


def handle_stored(chat_id: int) -> bool:
    """Says whether there was anything to handle. The answers wait in the outbox."""
    had_any = False
    while updates.has_updates(chat_id):
        updates.handle_next(chat_id)
        had_any = True
    return had_any


class _Backlog:
    """The updates that Telegram is holding. One thread asks about them for all that are waiting."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._is_checking = False
        self._checked_at = -math.inf
        # Whether they had all been stored, and as of what monotonic time.
        self.verdict = False, -math.inf
        self._gave_up_at: dict[str, float] = {}

    def await_verdict(self) -> None:
        arrived_at = time.monotonic()
        # All who wait are let go together. With a lock, each would hold up the rest until it had a connection again.
        with waiting(), self._changed:
            self._changed.wait_for(lambda: self._checked_at >= arrived_at or not self._is_checking)
            if self._checked_at >= arrived_at:
                return
            self._is_checking = True
        try:
            self.verdict = self._wait_out()
            self._checked_at = time.monotonic()
        finally:
            with self._changed:
                self._is_checking = False
                self._changed.notify_all()

    def _wait_out(self) -> tuple[bool, float]:
        check, since = _Check(), dict.fromkeys(_PATIENCE, time.monotonic())
        while trouble := check.trouble():
            now = time.monotonic()
            if trouble != _SILENT:
                # Only an unbroken silence counts, or one lost answer would cut short the wait for a backlog.
                since[_SILENT] = now
            is_known = now - self._gave_up_at.get(trouble, -math.inf) < _REMEMBER_SECONDS
            patience = _PATIENCE_AGAIN if is_known else _PATIENCE[trouble]
            if now - since[trouble] > patience * settings.SHORT_RETRY_SECONDS:
                if not is_known:
                    logger.warning("Telegram %s, so due posts wait: a /pause may be among what is unheard.", trouble)
                self._gave_up_at[trouble] = now
                return False, now
            with waiting():
                time.sleep(_LOOK_SECONDS)
        self._gave_up_at.clear()
        return True, check.as_of


_backlog = _Backlog()


class _Check:
    """Follows the updates that Telegram held when it first answered. A busy bot's queue may never be empty."""

    def __init__(self) -> None:
        self._held = 0
        self.as_of = -math.inf
        self._last_id = 0

    def trouble(self) -> str:
        """Returns nothing once they are all stored."""
        token, url = settings.TELEGRAM_BOT_TOKEN, settings.TELEGRAM_API_URL
        asked_at = time.monotonic()
        try:
            info = TelegramClient(token, base_url=url, timeout=_ASK_TIMEOUT_SECONDS).call("getWebhookInfo")
            if not isinstance(info.get("pending_update_count"), int):
                return _SILENT
            if not info["pending_update_count"] or (not info["url"] and _fetch_if_nobody_is()):
                self.as_of = asked_at
                return ""
        except ServiceError:
            return _SILENT
        if not self._held:
            self._held, self.as_of = info["pending_update_count"], asked_at
            self._last_id = Update.objects.aggregate(last=Max("pk", default=0))["last"]
        # By id, because the clock that stored an update may be another host's, or have been corrected since.
        return "" if Update.objects.filter(pk__gt=self._last_id).count() >= self._held else _BEHIND


def _fetch_if_nobody_is() -> bool:
    """Says whether it fetched them all. Other users' updates stay stored until the bot runs."""
    with (
        suppress(leases.Busy),
        leases.holding(receiving.POLLER_LEASE, seconds=receiving.POLLER_LEASE_SECONDS) as lease,
    ):
        poller = receiving.Poller()
        poller.poll(seconds=0)
        while not poller.is_caught_up:
            lease.renew()
            poller.poll(seconds=0)
        return True
    return False
