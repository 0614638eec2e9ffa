"""Taking one due draft as far as it can go: to a receipt, a question, or a time to try again."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from publishing import batches, holds, states, stoppages
from publishing.attempts import record_sent, reopen_written_off, send_part
from publishing.claims import Claim, ClaimLost, claim_if_due
from publishing.media.uploading import forget_uploads, upload_media
from publishing.models import Attempt, Draft, Hold, Part
from publishing.pricing import has_link, room_under_cap, still_to_pay
from publishing.reconciling import find_on_timeline
from publishing.summary import start_summaries
from publishing.surprises import as_service_error
from publishing.timers import follow_clock_back, limit_deadlines
from tenants.budget import warn_if_near_limit
from tenants.clients.errors import NeedsUser, OutcomeUnknown, Reason, Refused, ServiceError, TryLater
from tenants.context import Context
from tenants.encryption import CannotDecrypt
from tenants.erasing import unless_erased
from tenants.models import Problem, Tenant
from tenants.outbox import clear_problems, notify, report_if_lasting

LOOKS_BEFORE_ASKING = 2
PARENT_WAIT_SECONDS = (1, 2, 4)
PARENT_TRIES = 6
LONGEST_BACKOFF_SECONDS = stoppages.LONGEST_BACKOFF_SECONDS
TELL_OF_DELAY_AFTER = timedelta(minutes=5)
# After this many outages, a draft is suspected of being their cause.
_SUSPECT_AFTER_TRIES = 2


class _MustAsk(Exception):
    """`also` selects the other due drafts that would have to ask the same."""

    def __init__(self, reason: Hold.Reason, detail: str = "", *, also: Q | None = None) -> None:
        self.also = also
        self.reason = reason
        self.detail = detail


class _NotBefore(Exception):
    def __init__(self, moment: datetime) -> None:
        self.moment = moment


def has_queue(chat_id: int) -> bool:
    return bool(_one_under_way(chat_id))


def _one_under_way(chat_id: int) -> list[int]:
    return list(Draft.objects.for_chat(chat_id).filter(status__in=Draft.UNDER_WAY).values_list("pk", flat=True)[:1])


def publish_due(context: Context, *, videos: bool, should_stop: Callable[[], bool] | None = None) -> int:
    """The cycle's safety net. It may try a stopped queue once, unless X has said how long to wait."""
    if not videos:
        holds.remind(context.chat_id)
    stoppage = stoppages.in_force(context.chat_id, context.tenant.x_user_id)
    if stoppage and stoppage.failed_at < (context.tenant.last_cycle_at or stoppage.failed_at):
        stoppages.allow_a_try(context.chat_id)
    due = Draft.objects.for_chat(context.chat_id).filter(due_at__lte=timezone.now())
    is_video = Q(origin=Draft.Origin.VIDEO)
    return publish_each(context, due.filter(is_video if videos else ~is_video), should_stop=should_stop)


def publish_each(context: Context, drafts: QuerySet[Draft], *, should_stop: Callable[[], bool] | None = None) -> int:
    """Returns how many went out whole. If one met a failure, raises that after any others that could be tried."""
    published, failure = 0, None
    with unless_erased(context.chat_id):
        follow_clock_back(context.chat_id)
        waiting = deque(drafts.order_by("scheduled_at", "pk").values_list("pk", flat=True))
        while waiting and _may_go_on(context) and not (should_stop and should_stop()):
            context.deadline.check()
            try:
                went_out = publish(context, waiting.popleft())
            except Exception as error:
                went_out, failure = False, failure or error
            published += went_out
            if waiting and not went_out:
                # One question may have taken thousands out of the queue.
                still_due = set(drafts.values_list("pk", flat=True))
                waiting = deque(draft_id for draft_id in waiting if draft_id in still_due)
        if published:
            context.record_spend()
            warn_if_near_limit(context.tenant)
            start_summaries(context.tenant)
        if failure:
            raise failure
    return published


def _may_go_on(context: Context) -> bool:
    x_user_id = context.tenant.x_user_id
    current = Tenant.objects.working().filter(pk=context.chat_id, x_user_id=x_user_id).first()
    if current is None:
        return False
    context.tenant.budget_cap = current.budget_cap
    if stoppage := stoppages.in_force(context.chat_id, x_user_id):
        stoppages.keep_waiting(stoppage)
    return stoppage is None


def publish(context: Context, draft_id: int) -> bool:
    """Safe to call at any time, from any number of processes. A failure is dealt with before it is raised."""
    claim = claim_if_due(context.chat_id, draft_id)
    if claim is None:
        return False
    with suppress(ClaimLost):
        try:
            _send_what_is_left(context, claim)
        except _MustAsk as question:
            _ask(claim, question.reason, question.detail, also=question.also)
        except _NotBefore as wait:
            with claim.locked() as draft:
                _release(draft, due_at=wait.moment)
        except ClaimLost:
            raise
        except Exception as error:
            _failed(context, claim, as_service_error(error))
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
        limit_deadlines(claim.chat_id)
        attempt.refresh_from_db()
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
        raise _MustAsk(Hold.Reason.ACCOUNT, also=Q(consent_x_user_id=draft.consent_x_user_id))
    same_account = Q(consent_x_user_id=context.x_user_id)
    is_late_before = timezone.now() - timedelta(minutes=settings.LATE_AFTER_MINUTES)
    if draft.scheduled_at and draft.scheduled_at < is_late_before:
        if Problem.objects.for_chat(draft.chat_id).filter(activity="publishing").exists():
            # A free call. While it fails, the user has had their one message and no answer could help.
            context.x.me()
        raise _MustAsk(Hold.Reason.LATE, draft.last_error, also=same_account & Q(scheduled_at__lt=is_late_before))
    # What is half out can always be finished.
    if context.tenant.operators_cap is not None and not draft.live_parts:
        context.record_spend()
        room = room_under_cap(context.tenant, draft)
        if room is not None and still_to_pay(draft) > room:
            cap = f"The ${context.tenant.operators_cap:.2f} a month that this bot’s operator allows you on X"
            raise _MustAsk(Hold.Reason.CAP, f"{cap} would be passed.", also=same_account & Q(price__gt=room))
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
        stoppages.restart_queue(claim.chat_id, draft.consent_x_user_id)
        states.leave_queue(draft, Draft.Status.PUBLISHED)
        draft.published_at = timezone.now()
        notify(claim.chat_id, "outcome", draft_id=draft.pk)


def _ask(claim: Claim, reason: Hold.Reason, detail: str, *, also: Q | None = None) -> None:
    with claim.locked() as draft:
        if also and _ask_with_others(draft, reason, detail, also):
            draft.refresh_from_db()
            if draft.status == Draft.Status.HELD:
                return
        states.hold(draft, reason, detail)
        if reason == Hold.Reason.REFUSED:
            forget_uploads(draft)
        notify(claim.chat_id, "outcome", draft_id=draft.pk)


def _ask_with_others(draft: Draft, reason: Hold.Reason, detail: str, also: Q) -> bool:
    _release(draft, due_at=timezone.now())
    draft.save()
    alike = batches.untouched(draft.chat_id).filter(also, due_at__lte=timezone.now(), consent_revision=F("revision"))
    return bool(batches.hold_together(draft.chat_id, alike, reason, detail))


def _failed(context: Context, claim: Claim, error: ServiceError) -> None:
    stops_queue = _would_stop_any_draft(context, claim, error)
    with claim.locked() as draft:
        is_parent_gone = error.reason == Reason.PARENT_UNSEEN and draft.tries >= PARENT_TRIES
        if not isinstance(error, Refused) and not is_parent_gone:
            _postpone(draft, error)
            if stops_queue:
                stoppage = stoppages.stop_queue(claim.chat_id, context.tenant.x_user_id, error)
                stoppages.keep_waiting(stoppage)
                if not stoppage.is_firm and not isinstance(error, OutcomeUnknown):
                    # It keeps its place at the front.
                    draft.backoff_until = stoppage.until
            _tell_of_delay(draft, error)
            return
        is_unknown = error.reason == Reason.DUPLICATE and reopen_written_off(draft)
    _ask(claim, Hold.Reason.UNKNOWN if is_unknown else Hold.Reason.REFUSED, str(error))


def _would_stop_any_draft(context: Context, claim: Claim, error: ServiceError) -> bool:
    if error.reason != Reason.OUTAGE:
        return isinstance(error, NeedsUser) or error.reason == Reason.RATE_LIMIT
    if not Draft.objects.for_chat(claim.chat_id).filter(pk=claim.draft_id, tries__gte=_SUSPECT_AFTER_TRIES).exists():
        return True
    # If X answers a free call, the trouble may be this draft's own, and the next one gets its turn.
    try:
        context.x.me()
    except (ServiceError, CannotDecrypt):
        return True
    return False


def _postpone(draft: Draft, error: ServiceError) -> None:
    now = timezone.now()
    draft.tries += 1
    draft.last_error = str(error)
    report_if_lasting(draft.chat_id, error, activity="publishing")
    if isinstance(error, OutcomeUnknown):
        # The claim was renewed to the attempt's deadline, so its times are already right.
        draft.claim = None
        return
    retry_at = error.retry_at if isinstance(error, TryLater) else None
    _release(draft, due_at=retry_at or now)
    draft.backoff_until = now + stoppages.backoff(draft.tries)


def _tell_of_delay(draft: Draft, error: ServiceError) -> None:
    """Tell once for all the drafts that wait for the same reason."""
    if draft.delay_told or isinstance(error, OutcomeUnknown):
        return
    if isinstance(error, NeedsUser):
        # The problem has been told, but not that a thread stands half out.
        draft.delay_told = is_news = bool(draft.live_parts)
    else:
        now = timezone.now()
        if _lateness(draft) + ((draft.due_at or now) - now) <= TELL_OF_DELAY_AFTER:
            return
        alike = Draft.objects.for_chat(draft.chat_id).filter(last_error=draft.last_error)
        is_news = not alike.filter(delay_told=True).exists()
        alike.update(delay_told=True)
        draft.delay_told = True
    if is_news:
        notify(draft.chat_id, "draft", draft_id=draft.pk)


def _release(draft: Draft, *, due_at: datetime) -> None:
    draft.claim, draft.due_at, draft.waiting_since = None, due_at, timezone.now()
    draft.status = Draft.Status.PUBLISHING if states.open_attempt(draft) else Draft.Status.SCHEDULED


def _lateness(draft: Draft) -> timedelta:
    return timezone.now() - draft.scheduled_at if draft.scheduled_at else timedelta()
