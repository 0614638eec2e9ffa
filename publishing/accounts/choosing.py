"""Which of a draft's deliveries are chosen. Each function needs the draft to be locked."""

from collections.abc import Collection

from publishing.delivery.states import back_to_draft, is_touched, switch_off
from publishing.drafts.selection import Selection
from publishing.models import Delivery, Draft
from tenants.models import Connection


def choose(selection: Selection, connections: Collection[Connection]) -> None:
    """Have the draft go to these accounts, and to no other that has none of it yet."""
    accounts = [(delivery, selection.account_of(delivery)) for delivery in selection.chosen]
    for delivery, account in accounts:
        if account not in connections and not is_touched(delivery):
            switch_off(delivery)
        elif delivery.status == Draft.Status.DELETED and not is_touched(delivery):
            back_to_draft(delivery)
    for connection in connections:
        if all(account != connection for _, account in accounts):
            _delivery_to(selection, connection).is_chosen = True


def drop_deleted(selection: Selection) -> None:
    """An account that it was deleted for has no part in what happens to the whole post."""
    for delivery in selection.chosen:
        if delivery.status == Draft.Status.DELETED and not is_touched(delivery):
            switch_off(delivery)


def _delivery_to(selection: Selection, connection: Connection) -> Delivery:
    """Find the draft's delivery to that account, or add one that is not chosen yet."""
    rows = [delivery for delivery in selection.rows if selection.account_of(delivery) == connection]
    if not rows:
        rows = [selection.draft.deliveries.create(chat_id=connection.chat_id, connection=connection, is_chosen=False)]
        selection.rows += rows
    return max(rows, key=lambda delivery: delivery.is_chosen)
