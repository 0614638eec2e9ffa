"""Making one write: plan it, write that down, commit, call, record."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from publishing.delivery.claims import Claim, ClaimLost, require_working
from publishing.delivery.states import leave_queue, open_hold
from publishing.drafts.selection import locked_delivery
from publishing.models import Attempt, Delivery, Draft, Hold, Part
from publishing.networks import rules_of
from publishing.networks.base import NotFound, Outgoing, Posted, Publisher, Thread
from publishing.results.own_replies import move_to_end
from tenants.clients.errors import OutcomeUnknown, Reason, ServiceError, TryLater
from tenants.outbox import notify

# Handles what the user has said lately, which may be /pause.
Listen = Callable[[], object] | None


def send_next(
    publisher: Publisher, claim: Claim, parts: Sequence[Part], *, out: Sequence[Posted], listen: Listen, was_tried: bool
) -> list[Posted]:
    """Send the first of `parts`, and as many more as the network takes at once. They follow those that are `out`."""
    context, connection = publisher.context, publisher.connection
    context.deadline.check()
    earlier = parts[0].attempts.filter(connection=connection).last() if was_tried else None
    thread = _thread(publisher, parts, out, earlier)
    text, media = thread.parts[0]
    attempt = Attempt(chat_id=context.chat_id, connection=connection, part=parts[0], token=claim.token, text=text)
    attempt.media_ids = [item.upload_id for item in media]
    publisher.plan(attempt, thread)
    # Uploads, reads and earlier parts may have taken a while.
    if listen and listen():
        require_working(context, connection)
        raise TryLater("I could not hear Telegram, where a /pause may have been waiting.", Reason.OUT_OF_TIME)
    with transaction.atomic():
        require_working(context, connection)
        attempt.started_at, attempt.deadline = timezone.now(), claim.renew()
        attempt.save()
    try:
        # A process that was frozen here must not send what others may already have given up on.
        if timezone.now() > attempt.deadline - timedelta(seconds=settings.ATTEMPT_SECONDS / 2):
            raise TryLater("The attempt could not start in time.", Reason.OUT_OF_TIME)
        posts = publisher.send(attempt)
    except OutcomeUnknown as error:
        _unless_sent(attempt).update(error=str(error))
        if not (posts := _found_at_once(publisher, attempt)):
            raise
    except ServiceError as error:
        _unless_sent(attempt).update(outcome=Attempt.Outcome.UNSENT, error=str(error))
        raise
    try:
        with transaction.atomic():
            # While the claim stands nobody has changed the delivery, so there is nothing to put right.
            claim.update(claim=claim.token)
            _record_all(attempt, posts)
    except ClaimLost:
        record_posts(attempt, posts)
    return posts


def post_of(part: Part) -> Posted:
    return Posted(part.remote_id, part.url, part.remote_ref)


def reopen_written_off(delivery: Delivery) -> bool:
    """For when a resend is called a duplicate: the attempt that was given up on most likely did go out."""
    attempts = Attempt.objects.for_chat(delivery.chat_id)
    last = attempts.filter(part__delivery=delivery, part__remote_id="", outcome=Attempt.Outcome.WRITTEN_OFF).last()
    return bool(last and attempts.filter(pk=last.pk).update(outcome=Attempt.Outcome.UNKNOWN, may_resend=False))


def record_posts(attempt: Attempt, posts: Sequence[Posted]) -> None:
    """Needs no claim: a post that exists is recorded however late the news comes."""
    chat_id = attempt.chat_id
    with locked_delivery(chat_id, attempt.part.delivery_id or 0) as delivery:
        if not _record_all(attempt, posts):
            return
        if not delivery.is_chosen:
            _list_as_stopped(delivery)
        # From now on it is what was sent, even if it had been taken for unsent and changed since.
        delivery.is_frozen = True
        if (question := open_hold(delivery)) and question.reason == Hold.Reason.UNKNOWN:
            leave_queue(delivery, Draft.Status.SCHEDULED)
            delivery.due_at = delivery.waiting_since = timezone.now()
        elif delivery.status not in Draft.QUEUED:
            notify(chat_id, "draft", draft_id=delivery.number, news="arrived_late")


def _list_as_stopped(delivery: Delivery) -> None:
    """Its account was switched off meanwhile, but has the post, so the card must offer to take it down."""
    if not any(each.connection_id == delivery.connection_id for each in delivery.draft.chosen):
        delivery.is_chosen, delivery.status = True, Draft.Status.DELETED


def _thread(publisher: Publisher, parts: Sequence[Part], out: Sequence[Posted], earlier: Attempt | None) -> Thread:
    delivery, connection, is_start = parts[0].delivery, publisher.connection, parts[0].position == 0
    assert delivery
    if is_start:
        move_to_end(delivery)
    return Thread(
        delivery.draft,
        [Outgoing(part.outgoing_text, list(part.media.all())) for part in parts],
        rules_of(connection, delivery.options).options,
        root=out[0] if out else None,
        parent=out[-1] if out else None,
        quote_url=delivery.draft.source_url if is_start and delivery.quote == Draft.Quote.NATIVE else "",
        reply_url=delivery.reply_url if is_start else "",
        earlier=earlier,
        tries=delivery.tries,
    )


def _found_at_once(publisher: Publisher, attempt: Attempt) -> list[Posted]:
    with suppress(ServiceError):
        if publisher.looks_at_once and not isinstance(found := publisher.find(attempt), NotFound):
            return found
    return []


def _unless_sent(attempt: Attempt) -> QuerySet[Attempt]:
    return Attempt.objects.for_chat(attempt.chat_id).filter(pk=attempt.pk).exclude(outcome=Attempt.Outcome.SENT)


def _record_all(attempt: Attempt, posts: Sequence[Posted]) -> bool:
    """Says whether any of them was not known to be out."""
    row = Attempt.objects.for_chat(attempt.chat_id).filter(pk=attempt.pk)
    row.update(outcome=Attempt.Outcome.SENT, remote_id=posts[0].id)
    is_news = [_record(attempt, position, post) for position, post in enumerate(posts, start=attempt.part.position)]
    return any(is_news)


def _record(attempt: Attempt, position: int, post: Posted) -> bool:
    """Says whether the part was not known to be out."""
    parts = Part.objects.for_chat(attempt.chat_id).filter(delivery=attempt.part.delivery_id)
    part = parts.filter(pk=attempt.part_id) if position == attempt.part.position else parts.filter(position=position)
    fields = {"remote_id": post.id, "remote_ref": post.ref, "url": post.url}
    if part.filter(remote_id="").update(**fields):
        return True
    if not part.filter(remote_id=post.id).exists():
        notify(attempt.chat_id, "posted_twice", url=post.url)
    return False
