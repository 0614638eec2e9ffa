"""An anonymous admin's message comes from a stand-in that all of Telegram shares. A press comes from the person."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.inbox.incoming import Incoming
from tenants.models import Notice

_KIND = "who_is_it"
_WAITS = timedelta(minutes=15)


def ask_who(chat: Chat, incoming: Incoming, update: dict[str, Any]) -> None:
    """Keep the message, sealed, for the member who says that it was theirs."""
    question = chat.say(_KIND, message_id=incoming.message_id)
    question.sealed = Notice.seal(chat.id, {"update": update})
    question.save(update_fields=["sealed"])


@routes.button("it_was_me")
def claim(chat: Chat, message_id: int) -> None:
    """It is then handled with the role of whoever pressed, so claiming another's message gains nothing."""
    waiting = Notice.objects.for_chat(chat.id).filter(kind=_KIND, created_at__gt=timezone.now() - _WAITS)
    if (question := waiting.filter(data__message_id=message_id).exclude(sealed="").last()) is None:
        raise Notice.DoesNotExist
    chat.claimed = question.unseal()["update"]
    waiting.filter(pk=question.pk).update(sealed="")
    chat.carry_on()
    if asking := chat.take_replaceable():
        chat.erase(asking)
