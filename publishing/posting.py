"""Taking one due draft as far as it can go: to a receipt, a question, or a time to try again."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from publishing import states
from publishing.attempts import record_sent, reopen_written_off, send_part
from publishing.claims import Claim, ClaimLost, claim_if_due
from publishing.media.uploading import forget_uploads, upload_media
from publishing.models import Attempt, Draft, Hold, Part
from publishing.pricing import has_link
from publishing.reconciling import find_on_timeline
from publishing.summary import start_summaries
from tenants import precompiled
from tenants.budget import warn_if_near_limit
from tenants.clients.errors import NeedsUser, OutcomeUnknown, Reason, Refused, ServiceError, TryLater
from tenants.context import Context
from tenants.encryption import CannotDecrypt
from tenants.models import Problem
from tenants.outbox import clear_problems, notify, report_if_lasting

LOOKS_BEFORE_ASKING = 2
PARENT_WAIT_SECONDS = (1, 2, 4)
PARENT_TRIES = 6
LONGEST_BACKOFF_SECONDS = 300
TELL_OF_DELAY_AFTER = timedelta(minutes=5)


class _MustAsk(Exception):
    def __init__(self, reason: Hold.Reason, detail: str = "") -> None:
        self.reason = reason
        self.detail = detail


class _NotBefore(Exception):
    def __init__(self, moment: datetime) -> None:
        self.moment = moment


def has_queue(chat_id: int) -> bool:
    return bool(_one_under_way(chat_id))


@precompiled.select
def _one_under_way(chat_id: int) -> QuerySet[Draft, int]:
    return Draft.objects.for_chat(chat_id).filter(status__in=Draft.UNDER_WAY).values_list("pk", flat=True)[:1]


def publish_due(context: Context, *, videos: bool, should_stop: Callable[[], bool] | None = None) -> int:
    due = Draft.objects.for_chat(context.chat_id).filter(due_at__lte=timezone.now())
    is_video = Q(origin=Draft.Origin.VIDEO)
    return publish_each(context, due.filter(is_video if videos else ~is_video), should_stop=should_stop)


def publish_each(context: Context, drafts: QuerySet[Draft], *, should_stop: Callable[[], bool] | None = None) -> int:
    """Returns how many went out whole. If one met a failure, raises that after trying the others."""
    published, failure = 0, None
    for draft_id in list(drafts.order_by("scheduled_at", "pk").values_list("pk", flat=True)):
        context.deadline.check()
        if should_stop and should_stop():
            break
        try:
            published += publish(context, draft_id)
        except Exception as error:
            failure = failure or error
    if published:
        context.record_spend()
        warn_if_near_limit(context.tenant)
        start_summaries(context.tenant)
    if failure:
        raise failure
    return published


def publish(context: Context, draft_id: int) -> bool:
    """Safe to call at any time, from any number of processes. A ServiceError is dealt with before it is raised."""
    claim = claim_if_due(context.chat_id, draft_id)
    if claim is None:
        return False
    with suppress(ClaimLost):
        try:
            _send_what_is_left(context, claim)
        except _MustAsk as question:
            _ask(claim, question.reason, question.detail)
        except _NotBefore as wait:
            with claim.locked() as draft:
                _release(draft, due_at=wait.moment)
        except ServiceError as error:
            _failed(claim, error)
            raise
        except CannotDecrypt as error:
            _failed(claim, TryLater(str(error)))
            raise
        else:
            _finish(claim)
            return True
    return False


def _send_what_is_left(context: Context, claim: Claim) -> None:
    draft = states.find_draft(claim.chat_id, claim.draft_id)
    if attempt := states.open_attempt(draft):
        _settle(context, claim, attempt)
        draft = states.find_draft(claim.chat_id, claim.draft_id)
    parts = list(draft.parts.all())
    if all(part.x_id for part in parts):
        return
    _check_still_wanted(context, draft)
    upload_media(context, draft, on_progress=claim.renew)
    previous = None
    for part in parts:
        previous = part.x_id or _send_patiently(context, claim, part, reply_to=previous)


def _settle(context: Context, claim: Claim, attempt: Attempt) -> None:
    """Returns only if the attempt is found, or the user has said to send it again."""
    if timezone.now() < attempt.deadline:
        raise _NotBefore(attempt.deadline)
    try:
        post_id = find_on_timeline(context, attempt)
    except Refused as error:
        if not attempt.may_resend:
            raise _MustAsk(Hold.Reason.UNKNOWN, str(error)) from None
        post_id = None
    if post_id:
        context.x.bill_post(post_id, has_link=has_link(attempt.text))
        record_sent(attempt, post_id)
        return
    still_open = Attempt.objects.for_chat(claim.chat_id).filter(pk=attempt.pk, outcome=Attempt.Outcome.UNKNOWN)
    looks = attempt.looks + 1
    with claim.locked() as draft:
        outcome = Attempt.Outcome.WRITTEN_OFF if attempt.may_resend else Attempt.Outcome.UNKNOWN
        if not still_open.update(looks=looks, outcome=outcome) or attempt.may_resend:
            return
        # In the same commit as the count, or a crash could make two looks come moments apart.
        draft.due_at = next_look = timezone.now() + timedelta(seconds=settings.LOOK_AGAIN_SECONDS)
    raise _MustAsk(Hold.Reason.UNKNOWN) if looks >= LOOKS_BEFORE_ASKING else _NotBefore(next_look)


def _check_still_wanted(context: Context, draft: Draft) -> None:
    if draft.consent_revision != draft.revision:
        raise _MustAsk(Hold.Reason.CHANGED)
    if draft.consent_x_user_id != context.x_user_id:
        raise _MustAsk(Hold.Reason.ACCOUNT)
    if _lateness(draft) > timedelta(minutes=settings.LATE_AFTER_MINUTES):
        if Problem.objects.for_chat(draft.chat_id).filter(activity="publishing").exists():
            # A free call. While it fails, the user has had their one message and no answer could help.
            context.x.me()
        raise _MustAsk(Hold.Reason.LATE, draft.last_error)
    if draft.source_id and not draft.source_waived and not draft.live_parts:
        try:
            source = context.x.post(draft.source_id)
        except Refused:
            raise _MustAsk(Hold.Reason.SOURCE_DELETED) from None
        if source.latest_id != draft.source_id:
            raise _MustAsk(Hold.Reason.SOURCE_EDITED)


def _send_patiently(context: Context, claim: Claim, part: Part, *, reply_to: int | None) -> int:
    for seconds in PARENT_WAIT_SECONDS:
        try:
            return send_part(context, claim, part, reply_to=reply_to)
        except TryLater as error:
            if error.reason != Reason.PARENT_UNSEEN:
                raise
            context.deadline.sleep(seconds)
    return send_part(context, claim, part, reply_to=reply_to)


def _finish(claim: Claim) -> None:
    with claim.locked() as draft:
        clear_problems(claim.chat_id, activity="publishing")
        states.leave_queue(draft, Draft.Status.PUBLISHED)
        draft.published_at = timezone.now()
        notify(claim.chat_id, "outcome", draft_id=draft.pk)


def _ask(claim: Claim, reason: Hold.Reason, detail: str) -> None:
    with claim.locked() as draft:
        states.hold(draft, reason, detail)
        if reason == Hold.Reason.REFUSED:
            forget_uploads(draft)
        notify(claim.chat_id, "outcome", draft_id=draft.pk)


def _failed(claim: Claim, error: ServiceError) -> None:
    with claim.locked() as draft:
        is_parent_gone = error.reason == Reason.PARENT_UNSEEN and draft.tries >= PARENT_TRIES
        if not isinstance(error, Refused) and not is_parent_gone:
            _postpone(draft, error)
            return
        is_unknown = error.reason == Reason.DUPLICATE and reopen_written_off(draft)
    _ask(claim, Hold.Reason.UNKNOWN if is_unknown else Hold.Reason.REFUSED, str(error))


def _postpone(draft: Draft, error: ServiceError) -> None:
    now = timezone.now()
    draft.tries += 1
    draft.last_error = str(error)
    report_if_lasting(draft.chat_id, error, activity="publishing")
    if isinstance(error, OutcomeUnknown):
        # The claim was renewed to the attempt's deadline, so due_at is already right.
        _release(draft, due_at=draft.due_at or now)
        return
    retry_at = error.retry_at if isinstance(error, TryLater) else None
    backoff = timedelta(seconds=min(2 ** min(draft.tries, 10), LONGEST_BACKOFF_SECONDS))
    _release(draft, due_at=retry_at or now)
    draft.backoff_until = now + backoff
    is_long = _lateness(draft) + ((retry_at or now) - now) > TELL_OF_DELAY_AFTER
    is_news = bool(draft.live_parts) if isinstance(error, NeedsUser) else is_long
    if is_news and not draft.delay_told:
        draft.delay_told = True
        notify(draft.chat_id, "draft", draft_id=draft.pk)


def _release(draft: Draft, *, due_at: datetime) -> None:
    draft.claim, draft.due_at = None, due_at
    draft.status = Draft.Status.PUBLISHING if states.open_attempt(draft) else Draft.Status.SCHEDULED


def _lateness(draft: Draft) -> timedelta:
    return timezone.now() - draft.scheduled_at if draft.scheduled_at else timedelta()
