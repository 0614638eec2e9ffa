"""How far a post has got on each of its accounts: for its receipt, and its entry in the queue."""

from dataclasses import dataclass

from publishing.actions import Action, allowed_actions
from publishing.copies import copies_of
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
    is_unsure: bool
    may: set[Action]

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
    return [
        Delivery(
            accounts[row.connection_id], row, open_hold(row), bool(open_attempt(row)), allowed_actions(tenant, row)
        )
        for row in (draft, *copies_of(draft).prefetch_related("parts__media"))
        if row.connection_id
    ]


def progress_of(draft: Draft) -> str:
    """Sum up an original's copies. While this stays the same, so does what its card says of them."""
    return ";".join(
        f"{copy.pk} {copy.status} {(hold := open_hold(copy)) and hold.pk} {len(copy.live_parts)} {copy.last_error}"
        + str(copy.metrics or "")
        for copy in copies_of(draft).prefetch_related("parts")
    )
