from django.utils import timezone

from publishing.attempts import record_sent
from publishing.models import Draft, Part
from publishing.reconciling import find_on_timeline
from publishing.states import Stale, leave_queue, locked, open_attempt
from tenants.context import Context
from tenants.errors import InvalidInput


def take_down(context: Context, draft_id: int) -> None:
    """Stop the draft and delete its live parts from X, last first. If it is interrupted, call it again.

    It counts as taken down only once X has removed something.
    """
    with locked(context.chat_id, draft_id) as draft:
        live = draft.live_parts
        if draft.claim or not live:
            raise Stale(draft.pk)
        if any(part.attempts.filter(x_id=part.x_id).exclude(x_user_id=context.x_user_id) for part in live):
            raise InvalidInput(f"That was posted as @{live[0].x_handle}. Connect that account to take it down.")
        if draft.status not in Draft.FINISHED:
            leave_queue(draft, Draft.Status.DELETED)
    if (attempt := open_attempt(draft)) and (post_id := find_on_timeline(context, attempt)):
        record_sent(attempt, post_id)
    for part in reversed(draft.live_parts):
        context.x.delete_post(part.x_id or 0)
        with locked(context.chat_id, draft_id) as current:
            Part.objects.for_chat(context.chat_id).filter(pk=part.pk).update(removed_at=timezone.now())
            leave_queue(current, Draft.Status.TAKEN_DOWN)
