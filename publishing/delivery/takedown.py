from django.utils import timezone

from publishing.delivery.attempts import post_of, record_posts
from publishing.delivery.states import leave_queue, open_attempt
from publishing.drafts import rights
from publishing.drafts.deleting import mark_deleted
from publishing.drafts.rights import Right
from publishing.drafts.selection import Stale, locked, locked_delivery
from publishing.models import Delivery, Draft, Part
from publishing.networks import is_by_hand, publisher_of, rules_of
from publishing.networks.base import CannotDelete, NotFound
from tenants.clients.errors import ServiceError
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.models import Connection


def can_take_down(delivery: Delivery) -> bool:
    """Whether it has a live part that the bot posted."""
    return bool(delivery.live_parts) and not is_by_hand(delivery.connection)


def is_too_late(delivery: Delivery) -> bool:
    """Whether its network no longer lets the bot delete it."""
    period = rules_of(delivery.connection).deletable_for
    return bool(period and delivery.published_at and delivery.published_at + period < timezone.now())


def take_down(context: Context, draft_id: int) -> None:
    """Stop the draft and delete its live parts, last first. If it is interrupted, call it again.

    A published post stays listed as up until its last part is gone. Every account is tried before
    the first failure is raised.
    """
    with locked(context.chat_id, draft_id) as selection:
        rights.require(Right.OVERSEE, selection)
        if not any(map(can_take_down, selection.chosen)):
            raise Stale(selection.number)
        begun = [delivery.pk for delivery in selection.chosen if can_take_down(delivery) or open_attempt(delivery)]
        if not selection.single:
            mark_deleted(selection)
    failures = []
    for delivery_id in begun:
        try:
            _take_down(context, delivery_id)
        except (ServiceError, InvalidInput) as error:
            failures.append(error)
    if failures:
        raise failures[0]


def _take_down(context: Context, delivery_id: int) -> None:
    with locked_delivery(context.chat_id, delivery_id) as delivery:
        if delivery.claim:
            raise Stale(delivery.number)
        for part in delivery.live_parts:
            if not (author := _author_of(delivery, part)).is_connected:
                raise InvalidInput(f"That was posted as @{author.handle}. Connect that account to take it down.")
        if delivery.status not in Draft.FINISHED:
            leave_queue(delivery, Draft.Status.DELETED)
    attempt = open_attempt(delivery)
    if attempt:
        found = publisher_of(context, attempt.connection).find(attempt)
        if not isinstance(found, NotFound):
            record_posts(attempt, found)
    left_up: list[CannotDelete] = []
    for part in reversed(delivery.live_parts):
        try:
            publisher_of(context, _author_of(delivery, part)).delete(post_of(part))
        except CannotDelete as refusal:
            left_up.append(refusal)
            continue
        with locked_delivery(context.chat_id, delivery_id) as current:
            Part.objects.for_chat(context.chat_id).filter(pk=part.pk).update(removed_at=timezone.now())
            # An unfinished thread is marked at once, or Undo could carry on under a part that is gone.
            if current.status != Draft.Status.PUBLISHED or not current.live_parts:
                leave_queue(current, Draft.Status.TAKEN_DOWN)
    if left_up:
        raise InvalidInput(str(left_up[-1]))


def _author_of(delivery: Delivery, part: Part) -> Connection:
    """A thread may have been finished by the account that replaced the one that began it."""
    attempt = part.attempts.filter(remote_id=part.remote_id).first()
    return attempt.connection if attempt else delivery.connection
