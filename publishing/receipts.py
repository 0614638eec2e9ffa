"""How far a post has got on each of its accounts: for its receipt, and its entry in the queue."""

from dataclasses import dataclass

from django.db.models import prefetch_related_objects

from publishing.copies import read_copies
from publishing.models import Draft, Hold
from publishing.published import Numbers
from publishing.states import open_attempt, open_hold
from tenants.connections import Accounts
from tenants.models import Connection, Tenant


@dataclass(frozen=True)
class Delivery:
    """`draft` is the account's own row. Any use case that is given its id and revision acts on this account alone."""

    connection: Connection
    draft: Draft
    hold: Hold | None

    @property
    def is_unsure(self) -> bool:
        return bool(open_attempt(self.draft))

    @property
    def url(self) -> str:
        return self.draft.url

    @property
    def numbers(self) -> Numbers | None:
        return Numbers.of(self.draft.metrics)

    @property
    def reason(self) -> str:
        """Why it is not out, if something stands in its way."""
        return f"{self.hold}. {self.hold.detail}".strip() if self.hold else self.draft.last_error


def deliveries_of(tenant: Tenant, draft: Draft) -> list[Delivery]:
    """One for each account that has had consent."""
    accounts = Accounts(tenant)
    rows = (draft, *read_copies(draft))
    return [Delivery(accounts[row.connection_id], row, open_hold(row)) for row in rows if row.connection_id]


def progress_of(draft: Draft) -> str:
    """Sum up an original's copies. While this stays the same, so does what its card says of them."""
    prefetch_related_objects(copies := read_copies(draft), "parts")
    return ";".join(
        f"{copy.pk} {copy.status} {(hold := open_hold(copy)) and hold.pk} {len(copy.live_parts)} {copy.last_error}"
        + str(copy.metrics or "")
        for copy in copies
    )
