"""What the operator may do for a stuck draft. Neither gives consent, and neither sends what may already be on X."""

from django.utils import timezone

from publishing.models import Draft
from publishing.states import locked, open_attempt
from publishing.stoppages import allow_a_try
from tenants.errors import InvalidInput
from tenants.outbox import notify


def is_delayed(draft: Draft) -> bool:
    return draft.status == Draft.Status.SCHEDULED and bool(draft.last_error)


def retry_now(chat_id: int, draft_id: int) -> None:
    """Cut short the wait after a failure. The usual checks still run, so a late or changed draft asks first."""
    with locked(chat_id, draft_id) as draft:
        if open_attempt(draft):
            raise InvalidInput("It may already be on X. Only the user can have it sent again.")
        if not is_delayed(draft):
            raise InvalidInput("It is not waiting to be tried again.")
        now = timezone.now()
        draft.due_at, draft.backoff_until = max(now, draft.scheduled_at or now), None
        allow_a_try(chat_id, even_if_firm=True, connection_id=draft.connection_id)


def ask_again(chat_id: int, draft_id: int) -> None:
    """Send the user a held draft's question once more."""
    with locked(chat_id, draft_id) as draft:
        if draft.status != Draft.Status.HELD:
            raise InvalidInput("It is not waiting for an answer.")
        notify(chat_id, "draft", draft_id=draft.pk)
