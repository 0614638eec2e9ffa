"""Keeping channels within Telegram's pace. They take none of the turns that the bot's chats wait for."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from tenants.clients.errors import Reason, TryLater
from tenants.clients.web.deadline import Deadline
from tenants.runtime import throttles

# Telegram allows a channel 20 messages a minute. So many at once, and as many spread out, stay within any minute.
BURST = 10
# Of the 30 a second that it allows a bot, the chats have 25.
_SHARE_OF_THE_CHATS_PACE = 1 / 5
_LONGEST_WAIT_SECONDS = 3


def await_turn(channel_id: str, deadline: Deadline, *, messages: int) -> None:
    """Each item of an album is a message. A long wait is left to the queue, so that it holds no thread."""
    for key, per_second, turns, burst in (
        ("channels", settings.TELEGRAM_MESSAGES_PER_SECOND * _SHARE_OF_THE_CHATS_PACE, messages, messages),
        (f"channel-minute:{channel_id}", BURST / 60, messages, BURST),
        (f"channel:{channel_id}", settings.TELEGRAM_CHAT_MESSAGES_PER_SECOND, 1, 1),
    ):
        wait = throttles.take_turn(
            key, per_second=per_second, turns=turns, ahead=burst - turns, within=_LONGEST_WAIT_SECONDS
        )
        if wait > _LONGEST_WAIT_SECONDS:
            retry_at = timezone.now() + timedelta(seconds=wait)
            raise TryLater("Telegram takes only so many posts a minute.", Reason.RATE_LIMIT, retry_at)
        if wait:
            deadline.sleep(wait)
