"""Sending one part: write the intent, commit, call, record."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from publishing.claims import Claim, require_working
from publishing.models import Attempt, Draft, Hold, Part
from publishing.pricing import has_link
from publishing.states import leave_queue, locked, open_hold
from tenants.clients.errors import OutcomeUnknown, Reason, ServiceError, TryLater
from tenants.context import Context
from tenants.outbox import notify


def send_part(context: Context, claim: Claim, part: Part, *, reply_to: int | None) -> int:
    draft, media = part.draft, list(part.media.all())
    x = context.x
    context.deadline.check()
    not_before = x.read_clock()
    with transaction.atomic():
        require_working(context)
        attempt = Attempt.objects.for_chat(context.chat_id).create(
            deadline=claim.renew(),
            not_before=not_before,
            part=part,
            token=claim.token,
            x_user_id=context.x_user_id,
            x_handle=context.tenant.x_handle,
            text=part.outgoing_text,
            reply_to=reply_to,
            media_ids=[item.x_media_id for item in media],
        )
    still_open = Attempt.objects.for_chat(context.chat_id).filter(pk=attempt.pk).exclude(outcome=Attempt.Outcome.SENT)
    try:
        # A process that was frozen here must not send what others may already have given up on.
        if timezone.now() > attempt.deadline - timedelta(seconds=settings.ATTEMPT_SECONDS / 2):
            raise TryLater("The attempt could not start in time.", Reason.OUT_OF_TIME)
        post_id = x.create_post(
            attempt.text,
            has_link=has_link(attempt.text),
            reply_to=reply_to,
            quote=draft.source_id if draft.quote == Draft.Quote.NATIVE and part.position == 0 else None,
            media_ids=attempt.media_ids,
            made_with_ai=any(item.is_generated for item in media),
        )
    except OutcomeUnknown as error:
        still_open.update(error=str(error))
        raise
    except ServiceError as error:
        still_open.update(outcome=Attempt.Outcome.UNSENT, error=str(error))
        raise
    record_sent(attempt, post_id)
    return post_id


def reopen_written_off(draft: Draft) -> bool:
    """For when X calls a resend a duplicate: the attempt that was given up on most likely did go out."""
    attempts = Attempt.objects.for_chat(draft.chat_id)
    last = attempts.filter(part__draft=draft, part__x_id=None, outcome=Attempt.Outcome.WRITTEN_OFF).last()
    return bool(last and attempts.filter(pk=last.pk).update(outcome=Attempt.Outcome.UNKNOWN, may_resend=False))


def record_sent(attempt: Attempt, post_id: int) -> None:
    """Needs no claim: a post that exists is recorded however late the news comes."""
    chat_id = attempt.chat_id
    with locked(chat_id, attempt.part.draft_id) as draft:
        Attempt.objects.for_chat(chat_id).filter(pk=attempt.pk).update(outcome=Attempt.Outcome.SENT, x_id=post_id)
        part = Part.objects.for_chat(chat_id).filter(pk=attempt.part_id)
        if not part.filter(x_id=None).update(x_id=post_id, x_handle=attempt.x_handle):
            if not part.filter(x_id=post_id).exists():
                notify(chat_id, "posted_twice", handle=attempt.x_handle, post_id=post_id)
        elif (question := open_hold(draft)) and question.reason == Hold.Reason.UNKNOWN:
            leave_queue(draft, Draft.Status.SCHEDULED)
            draft.due_at = draft.waiting_since = timezone.now()
        elif draft.status not in Draft.QUEUED:
            notify(chat_id, "draft", draft_id=draft.pk, news="arrived_late")
