from django.utils import timezone

from publishing.attempts import post_of, record_posts
from publishing.copies import copies_of, read_copies
from publishing.models import Draft, Part
from publishing.networks import is_by_hand, publisher_of
from publishing.networks.base import NotFound
from publishing.states import Stale, leave_queue, locked, mark_deleted, open_attempt
from tenants.clients.errors import ServiceError
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.models import Connection


def can_take_down(draft: Draft) -> bool:
    """Whether it, or a copy of it, has a live part that the bot posted."""
    return any(
        row.live_parts and row.connection and not is_by_hand(row.connection) for row in (draft, *read_copies(draft))
    )


def take_down(context: Context, draft_id: int) -> None:
    """Stop the draft and delete its live parts, last first. If it is interrupted, call it again.

    A published post stays listed as up until its last part is gone. For an original, every account is tried before
    the first failure is raised.
    """
    with locked(context.chat_id, draft_id) as draft:
        if not can_take_down(draft):
            raise Stale(draft.pk)
        if copies := [copy.pk for copy in copies_of(draft) if can_take_down(copy) or open_attempt(copy)]:
            mark_deleted(draft)
    failures = []
    for row_id in copies or [draft_id]:
        try:
            _take_down(context, row_id)
        except (ServiceError, InvalidInput) as error:
            failures.append(error)
    if failures:
        raise failures[0]


def _take_down(context: Context, draft_id: int) -> None:
    with locked(context.chat_id, draft_id) as draft:
        if draft.claim:
            raise Stale(draft.pk)
        for part in draft.live_parts:
            if not (author := _author_of(part)).is_connected:
                raise InvalidInput(f"That was posted as @{author.handle}. Connect that account to take it down.")
        if draft.status not in Draft.FINISHED:
            leave_queue(draft, Draft.Status.DELETED)
    attempt = open_attempt(draft)
    if attempt and attempt.connection:
        found = publisher_of(context, attempt.connection).find(attempt)
        if not isinstance(found, NotFound):
            record_posts(attempt, found)
    for part in reversed(draft.live_parts):
        publisher_of(context, _author_of(part)).delete(post_of(part))
        with locked(context.chat_id, draft_id) as current:
            Part.objects.for_chat(context.chat_id).filter(pk=part.pk).update(removed_at=timezone.now())
            # An unfinished thread is marked at once, or Undo could carry on under a part that is gone.
            if current.status != Draft.Status.PUBLISHED or not current.live_parts:
                leave_queue(current, Draft.Status.TAKEN_DOWN)


def _author_of(part: Part) -> Connection:
    """A thread may have been finished by the account that replaced the one that began it."""
    attempt = part.attempts.filter(remote_id=part.remote_id).first()
    author = attempt.connection if attempt else part.draft.connection
    assert author
    return author
