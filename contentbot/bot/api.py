"""The one bot, and its pace."""

import time
from functools import cache

from django.conf import settings

from tenants import throttles
from tenants.clients.http import waiting
from tenants.clients.telegram import TelegramClient

# Turns by which an answer may jump the queue, and messages that a chat may get at once.
ANSWERS_AHEAD = 4
CHAT_BURST = 2


def telegram() -> TelegramClient:
    return TelegramClient(
        settings.TELEGRAM_BOT_TOKEN, base_url=settings.TELEGRAM_API_URL, timeout=settings.HTTP_TIMEOUT_SECONDS
    )


def invite_link(code: str) -> str:
    return f"https://t.me/{_username(settings.TELEGRAM_BOT_TOKEN)}?start={code}"


@cache
def _username(token: str) -> str:
    return telegram().call("getMe")["username"]


def await_turn(chat_id: int, *, is_answer: bool, is_edit: bool = False) -> None:
    """Keeps all processes together within Telegram's limits, for the chat and then for the bot."""
    if not is_edit:
        rate = settings.TELEGRAM_CHAT_MESSAGES_PER_SECOND
        _sleep(throttles.take_turn(f"telegram:{chat_id}", per_second=rate, ahead=CHAT_BURST - (not is_answer)))
    rate = settings.TELEGRAM_MESSAGES_PER_SECOND
    _sleep(throttles.take_turn("telegram", per_second=rate, ahead=ANSWERS_AHEAD if is_answer else 0))


def _sleep(seconds: float) -> None:
    if seconds:
        with waiting():
            time.sleep(seconds)
