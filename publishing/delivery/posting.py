"""Taking one due delivery as far as it can go: to a receipt, a question, or a time to try again."""

from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from publishing.delivery import batches, states, stoppages
from publishing.delivery.attempts import Listen, post_of, record_posts, reopen_written_off, send_next
from publishing.delivery.claims import Claim, ClaimLost, claim_if_due
from publishing.delivery.outcomes import finish, tell_outcome
from publishing.delivery.surprises import as_service_error
from publishing.delivery.timers import limit_deadlines
from publishing.media.uploading import forget_uploads, to_send, upload_media
from publishing.models import Attempt, Delivery, Draft, Hold, Part
from publishing.networks import is_by_hand, publisher_of, source_change
from publishing.networks.base import NotFound, Posted, Publisher
from publishing.schedule.pricing import is_past_cap, room_under_cap
from tenants import problems
from tenants.clients.errors import NeedsUser, OutcomeUnknown, Reason, Refused, ServiceError, TryLater
from tenants.context import Context
from tenants.keys.encryption import CannotDecrypt
from tenants.models import Connection, Problem
from tenants.outbox import notify

LOOKS_BEFORE_ASKING = 2
PARENT_WAIT_SECONDS = (1, 2, 4)
PARENT_TRIES = 6
TELL_OF_DELAY_AFTER = timedelta(minutes=5)
# After this many outages, a delivery is suspected of being their cause.
_SUSPECT_AFTER_TRIES = 2
_REFUSALS_IN_A_ROW = 3


class _MustAsk(Exception):
    """`also` selects the account's other due deliveries that would have to ask the same."""

    def __init__(self, reason: Hold.Reason, detail: str = "", *, also: Q | None = None) -> None:
        self.also = also
        self.reason = reason
        self.detail = detail


class _NotBefore(Exception):
    def __init__(self, moment: datetime) -> None:
        self.moment = moment


def publish(context: Context, delivery_id: int, *, connection: Connection | None = None, listen: Listen = None) -> bool:
    """Safe to call at any time, from any number of processes. A failure is dealt with before it is raised.

    `connection` is its account, if the caller has just read that.
    """
    claim = claim_if_due(context.chat_id, delivery_id)
    if claim is None:
        return False
    delivery = to_send(claim.chat_id, delivery_id)
    if connection and connection.pk == delivery.connection_id:
        delivery.connection = connection
    delivery.connection.chat = context.tenant
    with suppress(ClaimLost):
        try:
            _send_what_is_left(context, claim, delivery, listen)
        except _MustAsk as question:
            _ask(claim, question.reason, question.detail, also=question.also)
        except _NotBefore as wait:
            with claim.locked() as current:
                _release(current, due_at=wait.moment)
        except ClaimLost:
            raise
        except Exception as error:
            _failed(context, claim, delivery.connection, as_service_error(error))
            raise
        else:
            finish(claim, delivery)
            return True
    return False


def _send_what_is_left(context: Context, claim: Claim, delivery: Delivery, listen: Listen) -> None:
    connection = delivery.connection
    was_tried = states.was_tried(delivery)
    if was_tried:
        if attempt := states.open_attempt(delivery):
            _settle(publisher_of(context, attempt.connection), claim, attempt)
        # Read last, since the answer to an earlier attempt may have been recorded just now.
        delivery = to_send(claim.chat_id, claim.delivery_id)
        delivery.connection = connection
    out = [post_of(part) for part in delivery.parts.all() if part.is_sent]
    if not (left := [part for part in delivery.parts.all() if not part.is_sent]):
        return
    if delivery.consent_revision != delivery.revision or (context.tenant.is_team and not delivery.approver_id):
        raise _MustAsk(Hold.Reason.CHANGED)
    if not connection.is_connected:
        raise _MustAsk(Hold.Reason.ACCOUNT, also=Q())
    if is_by_hand(connection):
        raise _MustAsk(Hold.Reason.BY_HAND)
    publisher = publisher_of(context, connection)
    _check_still_wanted(publisher, delivery)
    upload_media(context, delivery, on_progress=claim.renew, publisher=publisher)
    while left:
        posts = _send_patiently(publisher, claim, left, out, listen, was_tried=was_tried)
        out, left = out + posts, left[len(posts) :]


def _settle(publisher: Publisher, claim: Claim, attempt: Attempt) -> None:
    """Returns only if the attempt is found, is surely absent, or the user has said to send it again."""
    if timezone.now() < attempt.deadline:
        limit_deadlines(claim.chat_id)
        attempt.refresh_from_db()
        raise _NotBefore(attempt.deadline)
    try:
        found = publisher.find(attempt)
    except (Refused, NeedsUser) as error:
        # Nobody will mend the login of an account that has been disconnected.
        if isinstance(error, NeedsUser) and publisher.connection.is_connected:
            raise
        if not attempt.may_resend:
            raise _MustAsk(Hold.Reason.UNKNOWN, str(error)) from None
        found = NotFound.UNSURE
    if not isinstance(found, NotFound):
        record_posts(attempt, found)
        return
    outcome = Attempt.Outcome.WRITTEN_OFF if attempt.may_resend else Attempt.Outcome.UNKNOWN
    if found == NotFound.ABSENT:
        outcome = Attempt.Outcome.UNSENT
    still_open = Attempt.objects.for_chat(claim.chat_id).filter(pk=attempt.pk, outcome=Attempt.Outcome.UNKNOWN)
    looks = attempt.looks + 1
    with claim.locked() as delivery:
        if not still_open.update(looks=looks, outcome=outcome) or outcome != Attempt.Outcome.UNKNOWN:
            return
        # In the same commit as the count, or a crash could make two looks come moments apart.
        delivery.due_at = next_look = timezone.now() + timedelta(seconds=settings.LOOK_AGAIN_SECONDS)
    raise _MustAsk(Hold.Reason.UNKNOWN) if looks >= LOOKS_BEFORE_ASKING else _NotBefore(next_look)


def _check_still_wanted(publisher: Publisher, delivery: Delivery) -> None:
    context = publisher.context
    is_late_before = timezone.now() - timedelta(minutes=settings.LATE_AFTER_MINUTES)
    if delivery.scheduled_at and delivery.scheduled_at < is_late_before:
        if problems.service_problems(delivery.chat_id).filter(activity=publisher.connection.activity).exists():
            # While this fails, the user has had their one message and no answer could help.
            publisher.check()
        raise _MustAsk(Hold.Reason.LATE, delivery.last_error, also=Q(scheduled_at__lt=is_late_before))
    # What is half out can always be finished.
    if context.tenant.operators_cap is not None and not delivery.live_parts:
        context.record_spend()
        if is_past_cap(context.tenant, delivery):
            cap = f"The ${context.tenant.operators_cap:.2f} a month that this bot’s operator allows you on X"
            too_dear = Q(price__gt=room_under_cap(context.tenant, delivery))
            raise _MustAsk(Hold.Reason.CAP, f"{cap} would be passed.", also=too_dear)
    if not delivery.source_waived and not delivery.live_parts and (change := source_change(publisher, delivery.draft)):
        raise _MustAsk(change)


def _send_patiently(
    publisher: Publisher, claim: Claim, parts: list[Part], out: list[Posted], listen: Listen, *, was_tried: bool
) -> list[Posted]:
    send = partial(send_next, publisher, claim, parts, out=out, listen=listen)
    for seconds in PARENT_WAIT_SECONDS:
        try:
            return send(was_tried=was_tried)
        except TryLater as error:
            if error.reason != Reason.PARENT_UNSEEN:
                raise
            was_tried = True
            publisher.context.deadline.sleep(seconds)
    return send(was_tried=True)


def _ask(claim: Claim, reason: Hold.Reason, detail: str, *, also: Q | None = None) -> None:
    with claim.locked() as delivery:
        if also is not None and _ask_with_others(delivery, reason, detail, also):
            delivery.refresh_from_db()
            if delivery.status == Draft.Status.HELD:
                return
        states.hold([delivery], reason, detail)
        if reason == Hold.Reason.REFUSED:
            forget_uploads(delivery)
        if reason == Hold.Reason.BY_HAND:
            notify(claim.chat_id, "hand_over", draft_id=delivery.number)
        else:
            tell_outcome(delivery)


def _ask_with_others(delivery: Delivery, reason: Hold.Reason, detail: str, also: Q) -> bool:
    _release(delivery, due_at=timezone.now())
    delivery.save()
    alike = _due_and_untouched(delivery.chat_id).filter(also, connection=delivery.connection_id)
    return bool(batches.hold_together(delivery.chat_id, alike, reason, detail))


def _due_and_untouched(chat_id: int) -> QuerySet[Delivery]:
    return batches.untouched(chat_id).filter(due_at__lte=timezone.now(), consent_revision=F("revision"))


def _hold_rest_if_all_are_refused(connection: Connection, refusal: str) -> None:
    """A network may refuse a whole account in words that are not known here. That shows as one refusal, repeated."""
    chat_id = connection.chat_id
    refused = states.open_holds(chat_id).filter(
        delivery__connection=connection, reason=Hold.Reason.REFUSED, detail=refusal
    )
    times = list(refused.reverse().values_list("created_at", flat=True)[:_REFUSALS_IN_A_ROW])
    if len(times) < _REFUSALS_IN_A_ROW:
        return
    if not Delivery.objects.for_chat(chat_id).filter(connection=connection, published_at__gt=times[-1]).exists():
        # Those that the user has confirmed since then get their own try.
        rest = _due_and_untouched(chat_id).filter(connection=connection, scheduled_at__lte=times[-1])
        why = f"I stopped trying when {_REFUSALS_IN_A_ROW} posts in a row met the same refusal. {refusal}"
        batches.hold_together(chat_id, rest, Hold.Reason.REFUSED, why)


def _failed(context: Context, claim: Claim, connection: Connection, error: ServiceError) -> None:
    if stops_queue := not isinstance(error, Refused) and _would_stop_any_other(context, claim, connection, error):
        stoppages.stop_queue(connection, error)
    with claim.locked() as delivery:
        is_parent_gone = error.reason == Reason.PARENT_UNSEEN and delivery.tries >= PARENT_TRIES
        if not isinstance(error, Refused) and not is_parent_gone:
            _postpone(delivery, error)
            stoppages.report_if_lasting(connection, error)
            if error.reason == Reason.UPLOAD_GONE:
                forget_uploads(delivery)
            if stops_queue:
                stoppages.keep_waiting(connection)
                if not connection.is_stop_firm and not isinstance(error, OutcomeUnknown):
                    # It keeps its place at the front.
                    delivery.backoff_until = connection.stopped_until
            _tell_of_delay(delivery, connection, error)
            return
        is_unknown = error.reason == Reason.DUPLICATE and reopen_written_off(delivery)
    _ask(claim, Hold.Reason.UNKNOWN if is_unknown else Hold.Reason.REFUSED, str(error))
    if error.reason == Reason.REFUSED:
        _hold_rest_if_all_are_refused(connection, str(error))


def _would_stop_any_other(context: Context, claim: Claim, connection: Connection, error: ServiceError) -> bool:
    if is_by_hand(connection):
        return False
    if error.reason != Reason.OUTAGE:
        return isinstance(error, NeedsUser) or error.reason == Reason.RATE_LIMIT
    if (
        not Delivery.objects.for_chat(claim.chat_id)
        .filter(pk=claim.delivery_id, tries__gte=_SUSPECT_AFTER_TRIES)
        .exists()
    ):
        return True
    # If the network answers a free call, the trouble may be this delivery's own, and the next one gets its turn.
    try:
        publisher_of(context, connection).check()
    except (ServiceError, CannotDecrypt):
        return True
    return False


def _postpone(delivery: Delivery, error: ServiceError) -> None:
    now = timezone.now()
    delivery.tries += 1
    delivery.last_error = str(error)
    if isinstance(error, OutcomeUnknown):
        # The claim was renewed to the attempt's deadline, so its times are already right.
        delivery.claim = None
        return
    retry_at = error.retry_at if isinstance(error, TryLater) else None
    _release(delivery, due_at=retry_at or now)
    delivery.backoff_until = now + stoppages.backoff(delivery.tries)


def _tell_of_delay(delivery: Delivery, connection: Connection, error: ServiceError) -> None:
    """Tell once for all the deliveries that wait for the same reason. Their problems go when none is left waiting."""
    if isinstance(error, OutcomeUnknown):
        return
    chat_id, now, cause = delivery.chat_id, timezone.now(), {"activity": connection.activity, "message": str(error)}
    delay = problems.note(chat_id, Problem.Kind.DELAY, delivery.pk, about=str(connection), **cause)
    if isinstance(error, NeedsUser):
        # The cause has been told, but not that a thread stands half out.
        is_news = bool(delivery.live_parts) and problems.is_news(delay)
    else:
        is_long = _lateness(delivery) + ((delivery.due_at or now) - now) > TELL_OF_DELAY_AFTER
        told_alike = problems.problems_of(chat_id, Problem.Kind.DELAY).filter(**cause).exclude(told_at=None)
        is_news = is_long and problems.is_news(delay) and not told_alike.exclude(pk=delay.pk).exists()
    if is_news:
        notify(chat_id, "draft", draft_id=delivery.number)


def _release(delivery: Delivery, *, due_at: datetime) -> None:
    delivery.claim, delivery.due_at, delivery.waiting_since = None, due_at, timezone.now()
    delivery.status = Draft.Status.PUBLISHING if states.open_attempt(delivery) else Draft.Status.SCHEDULED


def _lateness(delivery: Delivery) -> timedelta:
    return timezone.now() - delivery.scheduled_at if delivery.scheduled_at else timedelta()
