"""Checking the `initData` with which Telegram opens a Mini App."""

import hmac
import json
from typing import NamedTuple
from urllib.parse import parse_qsl

from django.conf import settings
from django.utils import timezone

from contentbot.guard import is_same_secret
from tenants.errors import InvalidInput
from tenants.runtime import throttles

FRESH_SECONDS = 900


class Launch(NamedTuple):
    user_id: int
    opened_at: int
    signature: str


def read_launch(init_data: str) -> Launch:
    fields = dict(parse_qsl(init_data, keep_blank_values=True))
    signature = fields.pop("hash", "")
    signed = "\n".join(f"{name}={value}" for name, value in sorted(fields.items()))
    key = hmac.digest(b"WebAppData", settings.TELEGRAM_BOT_TOKEN.encode(), "sha256")
    expected = hmac.digest(key, signed.encode(errors="replace"), "sha256").hex()
    if not (settings.TELEGRAM_BOT_TOKEN and is_same_secret(signature, expected) and "user" in fields):
        raise InvalidInput("Telegram did not say who you are.")
    return Launch(json.loads(fields["user"])["id"], int(fields["auth_date"]), signature)


def spend(launch: Launch) -> None:
    """Telegram sets no limit, so without these a copy would outlast every way of ending a session."""
    is_fresh = abs(timezone.now().timestamp() - launch.opened_at) < FRESH_SECONDS
    if not is_fresh or throttles.count(f"launch:{launch.signature}", seconds=2 * FRESH_SECONDS) > 1:
        raise InvalidInput("Telegram opened this with an old sign-in.")
