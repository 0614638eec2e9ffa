"""Updates are stored before they are acknowledged, and handled once, in order within a chat.

A handler's changes, its replies and the erasing of its update are one transaction.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from contentbot.bot.api import await_turn, telegram
from contentbot.bot.chat import Chat
from contentbot.bot.delivery import deliver_answers
from contentbot.bot.dispatch import dispatch, erase_if_secret
from contentbot.bot.handlers.setup import STEPS
from contentbot.bot.incoming import Incoming
from contentbot.bot.messages import words
from contentbot.bot.models import Update
from tenants import throttles
from tenants.clients.errors import ServiceError
from tenants.clients.http import request_threads, waiting
from tenants.models import Tenant
from tenants.users import use_invite
from twitter.watching import resume_user

OUTSIDER_SILENCE_SECONDS = 3600


def store(updates: Iterable[dict[str, Any]]) -> set[int]:
    """Returns the chats that have something to handle."""
    rows = [
        Update(update_id=update["update_id"], chat_id=incoming.chat_id, sealed=Update.seal(incoming.chat_id, update))
        for update in updates
        if (incoming := _parse(update))
    ]
    Update.objects.bulk_create(rows, ignore_conflicts=True)
    return {row.chat_id for row in rows}


def chats_with_updates() -> list[int]:
    return list(_waiting().values_list("chat_id", flat=True).distinct())


def handle_chat(chat_id: int) -> None:
    while True:
        with transaction.atomic():
            update = _waiting().filter(chat_id=chat_id).select_for_update().order_by("update_id").first()
            if update is None:
                return
            incoming = _parse(update.unseal())
            toast, parting_line = _handle(incoming) if incoming else ("", "")
            Update.objects.filter(pk=update.pk).update(sealed="")
        with _acknowledging(incoming.press_id, toast) if incoming and incoming.press_id else nullcontext():
            if parting_line:
                _say_directly(chat_id, parting_line)
            deliver_answers(chat_id)


def _waiting() -> QuerySet[Update]:
    return Update.objects.exclude(sealed="")


def _parse(update: dict[str, Any]) -> Incoming | None:
    try:
        return Incoming.parse(update)
    except (AttributeError, KeyError, TypeError):
        return None


def _handle(incoming: Incoming) -> tuple[str, str]:
    """Returns the names of a toast, and of a line for someone who has no outbox."""
    tenant = Tenant.objects.filter(chat_id=incoming.chat_id).first()
    if tenant and incoming.has_blocked:
        tenant.change(blocked_at=timezone.now())
    elif tenant and tenant.blocked_at:
        resume_user(tenant, blocked_at=None)
    if incoming.kind == "my_chat_member":
        return "", ""

    tenant = tenant or _admit(incoming)
    if tenant is None or not tenant.is_active:
        if tenant:
            erase_if_secret(Chat(tenant), incoming, question=None)
        is_first = throttles.count(f"outsider:{incoming.chat_id}", seconds=OUTSIDER_SILENCE_SECONDS) == 1
        return "", ("disabled" if tenant else "stranger") if is_first else ""
    chat = Chat(tenant, message_id=incoming.message_id if incoming.press_id else None)
    dispatch(chat, incoming)
    return chat.toast, "forgotten" if chat.is_forgotten else ""


def _admit(incoming: Incoming) -> Tenant | None:
    name, code = incoming.command or ("", "")
    if name == "start" and (settings.SIGNUP == "open" or use_invite(code.strip())):
        return Tenant.objects.create(chat_id=incoming.chat_id, name=incoming.name, setup_left=list(STEPS))
    return None


@contextmanager
def _acknowledging(press_id: str, toast: str) -> Iterator[None]:
    """Stops the button's spinner while the answer is being sent. That is not worth a retry."""
    text = words("toast", name=toast) or None
    call = request_threads().submit(
        lambda: telegram().call("answerCallbackQuery", callback_query_id=press_id, text=text)
    )
    yield
    with waiting(), suppress(ServiceError):
        call.result()


def _say_directly(chat_id: int, line: str) -> None:
    with suppress(ServiceError):
        await_turn(chat_id, is_answer=True)
        telegram().call("sendMessage", chat_id=chat_id, text=words(line, is_open=settings.SIGNUP == "open"))
