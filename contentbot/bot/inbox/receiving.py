"""Getting updates from Telegram: by long polling, or by telling it where the webhook is."""

import hashlib
import hmac

from django.conf import settings

from contentbot.bot.client import telegram
from contentbot.bot.inbox.incoming import KINDS
from contentbot.bot.inbox.updates import store
from contentbot.bot.outbox.messages import words

LONG_POLL_SECONDS = 10
_FULL_BATCH = 100
POLLER_LEASE = "telegram-poller"
# A poller that is killed leaves the bot deaf for this long.
POLLER_LEASE_SECONDS = LONG_POLL_SECONDS + 5


def webhook_secret() -> str:
    """Derived from the token, so every host agrees on it and there is nothing more to configure."""
    return hmac.new(settings.TELEGRAM_BOT_TOKEN.encode(), b"webhook", hashlib.sha256).hexdigest()


def register() -> None:
    """Set the command menu, and the way that updates arrive."""
    for template, scope in (("commands", None), ("team_commands", {"type": "all_group_chats"})):
        menu = (line.split(" — ") for line in words(template).splitlines())
        commands = [{"command": name[1:], "description": text} for name, text in menu]
        telegram().call("setMyCommands", commands=commands, scope=scope)
    if url := settings.TELEGRAM_WEBHOOK_URL:
        # One connection, because Telegram keeps no order between several.
        telegram().call("setWebhook", url=url, secret_token=webhook_secret(), allowed_updates=KINDS, max_connections=1)
    else:
        telegram().call("deleteWebhook")


class Poller:
    """The offset is never stored: ids restart after a quiet week, and what was stored twice is dropped by id."""

    def __init__(self) -> None:
        self._offset: int | None = None
        self.is_flooded = False

    @property
    def is_caught_up(self) -> bool:
        return self._offset is None

    def poll(self, seconds: int = LONG_POLL_SECONDS) -> set[int]:
        updates = telegram().call("getUpdates", offset=self._offset, timeout=seconds, allowed_updates=KINDS)
        chat_ids = store(updates)
        self.is_flooded = len(updates) == _FULL_BATCH
        self._offset = updates[-1]["update_id"] + 1 if updates else None
        return chat_ids
