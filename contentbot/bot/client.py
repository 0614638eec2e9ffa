"""The one bot, and its pace."""

import math
import time
from functools import cache

from django.conf import settings

from tenants.clients.telegram import TelegramClient
from tenants.clients.web.http import waiting
from tenants.runtime import throttles

# Turns by which an answer may jump the queue, and messages that a chat may get at once.
ANSWERS_AHEAD = 4
CHAT_BURST = 2
# A group takes 20 messages a minute and as many edits, where a private chat takes 60.
_GROUP_SHARE = 17 / 60
_MOMENT_SECONDS = 0.02


class TooSoon(Exception):
    """The chat's next turn is `seconds` away."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


def telegram() -> TelegramClient:
    return TelegramClient(
        settings.TELEGRAM_BOT_TOKEN, base_url=settings.TELEGRAM_API_URL, timeout=settings.HTTP_TIMEOUT_SECONDS
    )


def invite_link(code: str) -> str:
    return f"https://t.me/{username()}?start={code}"


def group_link(code: str) -> str:
    """It lets someone pick a group, adds the bot there and sends it the code."""
    return f"https://t.me/{username()}?startgroup={code}"


def username() -> str:
    return _username(settings.TELEGRAM_BOT_TOKEN)


@cache
def _username(token: str) -> str:
    return telegram().call("getMe")["username"]


def await_turn(chat_id: int, *, is_answer: bool, is_edit: bool = False, patiently: bool = True) -> None:
    """Keeps all processes together within Telegram's limits, for the chat and then for the bot.

    Unless `patiently`, raises TooSoon in place of waiting for the chat, so that the thread can serve another.
    """
    if (is_group := chat_id < 0) or not is_edit:
        rate = settings.TELEGRAM_CHAT_MESSAGES_PER_SECOND * (_GROUP_SHARE if is_group else 1)
        key = f"telegram{'-edits' * is_edit}:{chat_id}"
        ahead, within = CHAT_BURST - (not is_answer), math.inf if patiently else _MOMENT_SECONDS
        wait = throttles.take_turn(key, per_second=rate, ahead=ahead, within=within)
        if wait > within:
            raise TooSoon(wait)
        _sleep(wait)
    rate = settings.TELEGRAM_MESSAGES_PER_SECOND
    _sleep(throttles.take_turn("telegram", per_second=rate, ahead=ANSWERS_AHEAD if is_answer else 0))


def _sleep(seconds: float) -> None:
    if seconds:
        with waiting():
            time.sleep(seconds)
