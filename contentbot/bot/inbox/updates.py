"""Updates are stored before they are acknowledged, and handled once, in order within a chat.

A handler's changes, its replies and the erasing of its update are one transaction. Nothing in it waits for Telegram.
"""

import logging
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from contentbot.bot.chat import Chat
from contentbot.bot.client import await_turn, telegram
from contentbot.bot.handlers.setup.onboarding import STEPS
from contentbot.bot.inbox.dispatch import dispatch, erase_if_secret
from contentbot.bot.inbox.incoming import Incoming
from contentbot.bot.models import Update
from contentbot.bot.outbox.messages import words
from tenants.clients.errors import ServiceError
from tenants.clients.web.http import request_threads
from tenants.models import Tenant
from tenants.runtime import db_pool, throttles
from tenants.users import note_telegram_language, use_invite
from twitter.watchlist.watching import resume_user

logger = logging.getLogger(__name__)

OUTSIDER_SILENCE_SECONDS = 3600
# Few, so that a crowd of strangers cannot book all of the bot's turns.
_to_outsiders = ThreadPoolExecutor(2, thread_name_prefix="outsiders")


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


def has_updates(chat_id: int) -> bool:
    return _waiting().filter(chat_id=chat_id).exists()


def handle_next(chat_id: int) -> list[Future[None]]:
    """Handle the chat's oldest update. Returns the calls begun for what the outbox does not carry."""
    with transaction.atomic():
        update = _waiting().filter(chat_id=chat_id).select_for_update().order_by("update_id").first()
        if update is None:
            return []
        press_id, toast, parting_line = _handle_or_give_up(update)
        Update.objects.filter(pk=update.pk).update(sealed="")
    calls = []
    if press_id:
        calls.append(request_threads().submit(_acknowledge, press_id, words("toast", name=toast)))
    if parting_line:
        calls.append(_to_outsiders.submit(_say_directly, chat_id, parting_line))
    return calls


def _handle_or_give_up(update: Update) -> tuple[str, str, str]:
    """An update that can never be handled must not hold up the ones behind it, so the user is told instead."""
    try:
        with transaction.atomic():
            incoming = _parse(update.unseal())
            return (incoming.press_id, *_handle(incoming)) if incoming else ("", "", "")
    except (InterfaceError, OperationalError):
        raise
    except Exception:
        logger.exception("chat=%s update=%s could not be read", update.chat_id, update.pk)
        if tenant := Tenant.objects.filter(chat_id=update.chat_id).first():
            Chat(tenant).say("unreadable_update")
        return "", "", ""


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
    note_telegram_language(tenant, incoming.language)
    chat = Chat(tenant, message_id=incoming.message_id if incoming.press_id else None)
    dispatch(chat, incoming)
    return chat.toast, "forgotten" if chat.is_forgotten else ""


def _admit(incoming: Incoming) -> Tenant | None:
    name, code = incoming.command or ("", "")
    if name == "start" and (settings.SIGNUP == "open" or use_invite(code.strip())):
        return Tenant.objects.create(chat_id=incoming.chat_id, name=incoming.name, setup_left=list(STEPS))
    return None


def _acknowledge(press_id: str, toast: str) -> None:
    """Stops the button's spinner. That is not worth a retry."""
    with suppress(ServiceError):
        telegram().call("answerCallbackQuery", callback_query_id=press_id, text=toast or None)


def _say_directly(chat_id: int, line: str) -> None:
    with db_pool.database(), suppress(ServiceError):
        await_turn(chat_id, is_answer=True)
        telegram().call("sendMessage", chat_id=chat_id, text=words(line, is_open=settings.SIGNUP == "open"))
