"""What the operator may do for a stuck draft. Neither gives consent, and neither sends what may already be out."""

from django.utils import timezone

from publishing.delivery.states import open_attempt
from publishing.delivery.stoppages import allow_a_try
from publishing.drafts.selection import locked
from publishing.models import Delivery, Draft
from tenants.errors import InvalidInput
from tenants.outbox import notify


def is_delayed(delivery: Delivery) -> bool:
    return delivery.status == Draft.Status.SCHEDULED and bool(delivery.last_error) and not open_attempt(delivery)


def retry_now(chat_id: int, draft_id: int) -> None:
    """Cut short the wait after a failure. The usual checks still run, so a late or changed draft asks first."""
    with locked(chat_id, draft_id) as selection:
        if not (delayed := list(filter(is_delayed, selection.chosen))):
            for attempt in filter(None, map(open_attempt, selection.chosen)):
                network = attempt.connection.network_name
                raise InvalidInput(f"It may already be on {network}. Only the user can have it sent again.")
            raise InvalidInput("It is not waiting to be tried again.")
        now = timezone.now()
        for delivery in delayed:
            delivery.due_at, delivery.backoff_until = max(now, delivery.scheduled_at or now), None
            allow_a_try(chat_id, even_if_firm=True, connection_id=delivery.connection_id)


def ask_again(chat_id: int, draft_id: int) -> None:
    """Send the user a held draft's question once more."""
    with locked(chat_id, draft_id) as selection:
        if selection.status != Draft.Status.HELD:
            raise InvalidInput("It is not waiting for an answer.")
        notify(chat_id, "draft", draft_id=selection.number)
