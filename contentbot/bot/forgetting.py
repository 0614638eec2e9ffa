"""/forget: the question, taking it back, and erasing once any export has arrived."""

from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from contentbot.bot.outbox.messages import Message, words
from contentbot.bot.outbox.sending import Sender
from tenants import users
from tenants.clients.errors import ServiceError
from tenants.erasing import erase
from tenants.errors import InvalidInput
from tenants.models import Notice, Tenant
from tenants.outbox import notify
from twitter.polling.shared_feeds import forget_unwatched
from twitter.watchlist.watching import resume_user

FORGET_WITHIN_SECONDS = 600
# A notice that stands in line behind the export's files.
FORGET_AFTER_EXPORT = "forget_after_export"


def confirm(tenant: Tenant, asked_at: int) -> bool:
    """Erase the user, and say so, unless that has to wait for an export. Nothing is published while it waits."""
    question = _notices(tenant, "ask_forget").filter(data__asked_at=asked_at).last()
    if question and question.data.get("is_withdrawn"):
        raise InvalidInput("You chose to keep it all, so nothing was erased. To erase it, send /forget again.")
    if not 0 <= timezone.now().timestamp() - asked_at < FORGET_WITHIN_SECONDS:
        raise InvalidInput("That question has expired, and nothing was erased. Send /forget again.")
    if _pending(tenant, FORGET_AFTER_EXPORT).exists():
        return False
    if first_file := _pending(tenant, "export").order_by("pk").first():
        notify(tenant.chat_id, FORGET_AFTER_EXPORT, first_file=first_file.pk, was_paused=bool(tenant.paused_at))
        users.pause(tenant)
        return False
    erase_now(tenant)
    return True


def withdraw(tenant: Tenant) -> bool:
    """Disarm every Erase button, and call off an erasure that is waiting. Says whether there was either."""
    recent = timezone.now() - timedelta(seconds=FORGET_WITHIN_SECONDS + 1)
    asked = list(_notices(tenant, "ask_forget").filter(created_at__gt=recent).exclude(data__has_key="is_withdrawn"))
    for question in asked:
        question.data["is_withdrawn"] = True
        question.save(update_fields=["data"])
        if question.message_id:
            Notice.objects.for_chat(tenant.chat_id).create(kind="kept", is_answer=True, replaces=question.message_id)
    waiting = list(_pending(tenant, FORGET_AFTER_EXPORT).select_for_update())
    for notice in waiting:
        _call_off(notice)
    return bool(asked or waiting)


def finish(notice: Notice) -> None:
    """Erase the user, now that the export's files have had their turn, unless one of them did not arrive."""
    tenant = notice.chat
    with transaction.atomic():
        if not _pending(tenant, FORGET_AFTER_EXPORT).select_for_update().filter(pk=notice.pk).first():
            return
        unsent = _notices(tenant, "export").filter(pk__gte=notice.data["first_file"]).exclude(status=Notice.Status.SENT)
        if unsent.exists():
            _call_off(notice)
            notify(tenant.chat_id, "kept", export_failed=True)
            return
        erase_now(Tenant.objects.get(pk=notice.chat_id))
    with suppress(ServiceError):
        Sender(notice).send(Message([words("forgotten", is_open=settings.SIGNUP == "open")], keyboard=[]))


def erase_now(tenant: Tenant) -> None:
    erase(tenant)
    forget_unwatched()


def _call_off(notice: Notice) -> None:
    notice.status = Notice.Status.SENT
    notice.save(update_fields=["status"])
    if not notice.data["was_paused"]:
        resume_user(notice.chat, paused_at=None)


def _notices(tenant: Tenant, kind: str) -> QuerySet[Notice]:
    return Notice.objects.for_chat(tenant.chat_id).filter(kind=kind)


def _pending(tenant: Tenant, kind: str) -> QuerySet[Notice]:
    return _notices(tenant, kind).filter(status=Notice.Status.PENDING)
