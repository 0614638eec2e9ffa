"""Emptying the outbox. Each chat has two lines, answers and everything else, and each line keeps its order."""

import logging
import time
from contextlib import suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

import contentbot.bot.screens  # noqa: F401 - registers the lookups
from contentbot.bot import forgetting
from contentbot.bot.client import TooSoon
from contentbot.bot.models import Conversation
from contentbot.bot.outbox import cards, members
from contentbot.bot.outbox.messages import Message, compose
from contentbot.bot.outbox.sending import Sender, claim_expiry
from publishing.drafts.cards import CARD_UPDATE
from publishing.mentions import collecting
from tenants.clients.errors import Reason, Refused, ServiceError, TryLater
from tenants.clients.telegram import UPLOAD_TIMEOUT_FACTOR, Upgraded
from tenants.erasing import unless_erased
from tenants.models import Notice
from tenants.runtime import throttles
from tenants.teams.founding import follow_upgrade
from twitter.digests.gathering import hold_if_untimely

logger = logging.getLogger(__name__)

ERASE = "erase"
UNDELIVERABLE = "undeliverable"
LONGEST_BACKOFF_SECONDS = 60
CHATS_AT_ONCE = 200
MANUAL_DELIVERY_SECONDS = 10


def lines_due_within(seconds: float) -> set[bool]:
    """The `is_answer` of each kind of line that may have something to send by then."""
    soon = timezone.now() + timedelta(seconds=seconds)
    pending = Notice.unscoped.filter(status=Notice.Status.PENDING, due_at__lte=soon, chat__blocked_at=None)
    return set(pending.order_by().values_list("is_answer", flat=True).distinct())


def chats_with_notices(*, answers: bool) -> list[int]:
    return _chats_with_notices_due(timezone.now(), answers=answers)


def deliver_next(chat_id: int, *, answers: bool, patiently: bool = True) -> bool:
    """Send the first notice in one line, if it is due and unclaimed. Says whether the line moved.

    Unless `patiently`, a notice that would have to wait for the chat's pace is put off until then.
    """
    notice = next(iter(_first_in_line(chat_id, answers=answers)), None)
    if notice is None or notice.chat.blocked_at or notice.due_at > timezone.now():
        return False
    if not _claim(chat_id, notice.pk, tries=notice.tries, now=timezone.now(), until=claim_expiry()):
        return False
    try:
        message_id = _send(notice, patiently=patiently)
    except TooSoon as turn:
        due_at = timezone.now() + timedelta(seconds=turn.seconds)
        _pending(chat_id).filter(pk=notice.pk).update(due_at=due_at, tries=notice.tries)
        return False
    except Upgraded as upgrade:
        return _follow(notice, upgrade)
    except Refused as error:
        _give_up(notice, str(error))
    except ServiceError as error:
        if notice.is_private and error.reason == Reason.BOT_BLOCKED:
            _ask_to_open_private_chat(notice, str(error))
            return True
        _postpone(notice, error)
        return False
    except DatabaseError:
        raise
    except Exception as error:
        logger.exception("chat=%s notice=%s could not be composed", chat_id, notice.kind)
        _give_up(notice, f"Unexpected {type(error).__name__}; see the log.")
    else:
        _mark_sent(notice, message_id=message_id)
    return True


def deliver_answers(chat_id: int) -> None:
    while deliver_next(chat_id, answers=True):
        pass


def deliver_for_a_while(chat_id: int) -> None:
    """For doors that must work with no other process running. Short retries are waited out."""
    if not settings.TELEGRAM_BOT_TOKEN:
        logger.warning("TELEGRAM_BOT_TOKEN is not set, so messages wait in the outbox.")
        return
    give_up_at = time.monotonic() + MANUAL_DELIVERY_SECONDS
    while (remaining := give_up_at - time.monotonic()) > 0:
        if deliver_next(chat_id, answers=True) or deliver_next(chat_id, answers=False):
            continue
        first = _pending(chat_id).filter(chat__blocked_at=None).order_by("-is_answer", "pk").first()
        if first is None:
            return
        wait = (first.due_at - timezone.now()).total_seconds()
        if wait > min(remaining, settings.SHORT_RETRY_SECONDS):
            return
        time.sleep(max(wait, 0.01))


def pull_back_notices(ahead: datetime) -> None:
    """Bring forward those that wait longer than any claim or retry does, unless Telegram asked for that."""
    now = timezone.now()
    pending = Notice.unscoped.filter(status=Notice.Status.PENDING)
    backoff_end = ahead + timedelta(seconds=LONGEST_BACKOFF_SECONDS)
    furthest = max(claim_expiry(timeouts=UPLOAD_TIMEOUT_FACTOR + 1), backoff_end)
    stranded = pending.filter(Q(due_at__gt=furthest) | Q(created_at__gt=ahead, due_at__gt=ahead, tries=0))
    for chat_id in set(stranded.values_list("chat_id", flat=True)):
        if not throttles.counted(_rest_of(chat_id)):
            stranded.filter(chat_id=chat_id, tries=0).update(due_at=now)
            # Its sender may still be at work.
            stranded.filter(chat_id=chat_id).update(due_at=claim_expiry())


def _rest_of(chat_id: int) -> str:
    return f"telegram-rest:{chat_id}"


def _chats_with_notices_due(now: datetime, *, answers: bool) -> list[int]:
    pending = Notice.unscoped.filter(status=Notice.Status.PENDING, is_answer=answers)
    # Not NOT EXISTS: PostgreSQL expects few to be pending, and after an outage would compare each with every other.
    first = pending.filter(chat_id=OuterRef("chat_id")).order_by("pk").values("pk")[:1]
    first_in_line = pending.filter(pk=Subquery(first), due_at__lte=now, chat__blocked_at=None)
    return list(first_in_line.order_by("due_at").values_list("chat_id", flat=True)[:CHATS_AT_ONCE])


def _pending(chat_id: int) -> QuerySet[Notice]:
    return Notice.objects.for_chat(chat_id).filter(status=Notice.Status.PENDING)


def _first_in_line(chat_id: int, *, answers: bool) -> list[Notice]:
    return list(_pending(chat_id).filter(is_answer=answers).select_related("chat").order_by("pk")[:1])


def _claim(chat_id: int, notice_id: int, *, tries: int, now: datetime, until: datetime) -> int:
    unclaimed = _pending(chat_id).filter(pk=notice_id, due_at__lte=now, tries=tries)
    return unclaimed.update(due_at=until, tries=F("tries") + 1)


def _mark_sent(notice: Notice, *, message_id: int | None) -> int:
    unsent = _pending(notice.chat_id).filter(pk=notice.pk)
    return unsent.update(status=Notice.Status.SENT, message_id=message_id, listed=notice.listed, error="")


def _send(notice: Notice, *, patiently: bool) -> int | None:
    if notice.is_private and not (notice.member and notice.member.role):
        return None
    if notice.kind == ERASE:
        if message_id := _message_to_erase(notice):
            Sender(notice).erase(message_id)
        return None
    if notice.kind == "digest" and not notice.is_answer and hold_if_untimely(notice):
        return None
    if notice.kind == collecting.MENTIONS and not notice.is_answer and collecting.hold_if_quiet(notice):
        return None
    if notice.kind == forgetting.FORGET_AFTER_EXPORT:
        forgetting.finish(notice)
        return None
    if (message := _compose(notice)) is None:
        return None
    if notice.member:
        members.address(notice, notice.member, message)
    if notice.chat.is_team:
        cards.keep_still(notice, message)
    message_id = Sender(notice, patiently=patiently).send(message)
    notice.listed = message.listed or None
    with unless_erased(notice.chat_id):
        cards.note_sent(notice, message, message_id)
    # The message still belongs to the notice that first sent it.
    return None if notice.kind == CARD_UPDATE else message_id


def _compose(notice: Notice) -> Message | None:
    # Rows are read one by one, so a change meanwhile can leave them at odds. A second reading finds them agreed.
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        return _put_into_words(notice)
    return _put_into_words(notice)


def _put_into_words(notice: Notice) -> Message | None:
    try:
        if notice.kind == CARD_UPDATE:
            return cards.update_for(notice.chat, **notice.data)
        return compose(notice.chat, notice.kind, notice.data | notice.unseal())
    except ObjectDoesNotExist:
        return compose(notice.chat, "gone", {}) if notice.is_answer else None


def _message_to_erase(notice: Notice) -> int | None:
    if "message_id" in notice.data:
        return notice.data["message_id"]
    earlier = Notice.objects.for_chat(notice.chat_id).filter(pk=notice.data["notice_id"])
    return earlier.values_list("message_id", flat=True).first()


def _follow(notice: Notice, upgrade: Upgraded) -> bool:
    """Send it again, to the group's new id."""
    if not follow_upgrade(notice.chat.group_id or 0, upgrade.new_id):
        _postpone(notice, upgrade)
        return False
    return bool(_pending(notice.chat_id).filter(pk=notice.pk).update(due_at=timezone.now()))


@transaction.atomic
def _ask_to_open_private_chat(notice: Notice, why: str) -> None:
    """A bot cannot write first. The team itself has blocked nothing, so its other notices go on."""
    theirs = {"member": notice.member, "is_private": True}
    _pending(notice.chat_id).filter(**theirs).update(status=Notice.Status.FAILED, error=why)
    Conversation.objects.for_chat(notice.chat_id).filter(**theirs).delete()
    Notice.objects.for_chat(notice.chat_id).create(
        kind="open_private_chat", data={"member_id": notice.member_id}, is_answer=True, topic_id=notice.topic_id
    )


def _postpone(notice: Notice, error: ServiceError) -> None:
    logger.warning("chat=%s notice=%s waits: %s", notice.chat_id, notice.kind, error)
    now = timezone.now()
    pending = _pending(notice.chat_id)
    due_at = now + timedelta(seconds=min(2 ** min(notice.tries, 10), LONGEST_BACKOFF_SECONDS))
    if error.reason == Reason.BOT_BLOCKED:
        notice.chat.change(blocked_at=now)
        due_at = now
    elif isinstance(error, TryLater) and error.retry_at:
        due_at = error.retry_at
        throttles.use_up(_rest_of(notice.chat_id), until=due_at)
        pending.filter(due_at__lt=due_at).update(due_at=due_at)
    pending.filter(pk=notice.pk).update(due_at=due_at, error=str(error))


@transaction.atomic
def _give_up(notice: Notice, why: str) -> None:
    logger.error("chat=%s notice=%s failed: %s", notice.chat_id, notice.kind, why)
    _pending(notice.chat_id).filter(pk=notice.pk).update(status=Notice.Status.FAILED, error=why)
    if notice.kind != UNDELIVERABLE:
        Notice.objects.for_chat(notice.chat_id).create(kind=UNDELIVERABLE, is_answer=notice.is_answer)
