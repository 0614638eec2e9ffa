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
from contentbot.bot.client import telegram
from contentbot.bot.handlers.setup.onboarding import STEPS
from contentbot.bot.inbox import groups, hearing, roles
from contentbot.bot.inbox.dispatch import dispatch, erase_if_secret
from contentbot.bot.inbox.incoming import Incoming
from contentbot.bot.models import Update
from contentbot.bot.outbox import lines
from contentbot.bot.outbox.lines import Line, Outcome
from contentbot.bot.outbox.messages import words
from tenants.clients.errors import ServiceError
from tenants.clients.web.http import request_threads
from tenants.models import Tenant
from tenants.runtime import throttles
from tenants.teams.members import memberships_of
from tenants.users import note_telegram_language, use_invite
from twitter.watchlist.watching import resume_user

logger = logging.getLogger(__name__)

OUTSIDER_SILENCE_SECONDS = 3600
# Few, so that a crowd of strangers cannot book all of the bot's turns.
_to_outsiders = ThreadPoolExecutor(2, thread_name_prefix="outsiders")


def store(updates: Iterable[dict[str, Any]]) -> set[int]:
    """Returns the chats that have something to handle."""
    rows = []
    for update in updates:
        if incoming := _parse(update):
            kept = hearing.heard(update, incoming) if incoming.is_in_group else (incoming.chat_id, update)
            if kept:
                rows.append(Update(update_id=update["update_id"], chat_id=kept[0], sealed=Update.seal(*kept)))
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
        press_id, outcome = _handle_or_give_up(update)
        row = Update.objects.filter(pk=update.pk)
        if chat_id < 0 and not Tenant.objects.filter(pk=chat_id).exists():
            row.delete()  # Nothing is kept of a group that is no team.
        else:
            row.update(sealed="")
    calls = [request_threads().submit(_acknowledge, press_id, outcome)] if press_id else []
    return calls + [_to_outsiders.submit(lines.say, line) for line in outcome.lines]


def _handle_or_give_up(update: Update) -> tuple[str, Outcome]:
    """An update that can never be handled must not hold up the ones behind it, so the user is told instead."""
    try:
        with transaction.atomic():
            if (incoming := _parse(content := update.unseal())) is None:
                return "", Outcome()
            return incoming.press_id, groups.handle(incoming, content) if incoming.is_in_group else _handle(incoming)
    except (InterfaceError, OperationalError):
        raise
    except Exception:
        logger.exception("chat=%s update=%s could not be read", update.chat_id, update.pk)
        if tenant := Tenant.objects.filter(chat_id=update.chat_id).first():
            Chat(tenant).say("unreadable_update")
        return "", Outcome()


def _waiting() -> QuerySet[Update]:
    return Update.objects.exclude(sealed="")


def _parse(update: dict[str, Any]) -> Incoming | None:
    try:
        return Incoming.parse(update)
    except (AttributeError, KeyError, TypeError):
        return None


def _handle(incoming: Incoming) -> Outcome:
    """For an update from a private chat."""
    tenant = Tenant.objects.filter(chat_id=incoming.chat_id).first()
    if tenant and incoming.has_blocked:
        tenant.change(blocked_at=timezone.now())
    elif tenant and tenant.blocked_at:
        resume_user(tenant, blocked_at=None)
    if incoming.kind == "my_chat_member":
        return Outcome()
    if outcome := roles.serve_in_private(incoming, tenant):
        return outcome

    tenant = tenant or _admit(incoming)
    if tenant is None or not tenant.is_active:
        if tenant:
            erase_if_secret(Chat(tenant), incoming, question=None)
        is_first = throttles.count(f"outsider:{incoming.chat_id}", seconds=OUTSIDER_SILENCE_SECONDS) == 1
        kind = (
            "disabled" if tenant else "member_only" if memberships_of(incoming.user_id).exclude(role="") else "stranger"
        )
        return Outcome(lines=[Line(incoming.chat_id, kind)] if is_first else [])
    note_telegram_language(tenant, incoming.language)
    chat = Chat(tenant, message_id=incoming.message_id if incoming.press_id else None)
    dispatch(chat, incoming)
    return Outcome(chat.toast, lines=[Line(chat.id, "forgotten")] if chat.is_forgotten else [])


def _admit(incoming: Incoming) -> Tenant | None:
    name, code = incoming.command or ("", "")
    if name == "start" and (settings.SIGNUP == "open" or use_invite(code.strip())):
        return Tenant.objects.create(chat_id=incoming.chat_id, name=incoming.name, setup_left=list(STEPS))
    return None


def _acknowledge(press_id: str, outcome: Outcome) -> None:
    """Stops the button's spinner. That is not worth a retry."""
    toast, is_alert = words("toast", name=outcome.toast) or None, outcome.is_alert or None
    with suppress(ServiceError):
        telegram().call("answerCallbackQuery", callback_query_id=press_id, text=toast, show_alert=is_alert)
