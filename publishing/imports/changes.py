"""What a corrected sheet does to the drafts of earlier imports."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from publishing.imports.accounts import describe
from publishing.imports.amending import Change, try_out
from publishing.imports.duplicates import Earlier, EarlierRows
from publishing.imports.keys import key_of, same_text, same_time, with_accounts
from publishing.imports.sheets.reading import Row
from publishing.models import Draft
from publishing.text.dividers import divide
from tenants.models import Tenant


@dataclass
class Amendment:
    """A change to one draft, and how the draft will then be."""

    number: int  # of the row
    earlier: Earlier
    change: Change
    text: str
    at: datetime | None
    price: Decimal
    remark: str

    @classmethod
    def tried(cls, tenant: Tenant, row: Row, earlier: Earlier, change: Change) -> "Amendment":
        """Raises InvalidInput if the draft could not go out like that."""
        draft, variants = try_out(tenant, earlier.draft_id, earlier.revision, change)
        at = draft.scheduled_at if change.get("at", earlier.at) else None
        variants = [each for each in variants if each.delivery.status == Draft.Status.SCHEDULED] or variants
        remarks = [f"Goes to {', '.join(map(describe, variants))}." if at else "It is not scheduled."]
        if any(piece.media for variant in variants for piece in variant.pieces):
            remarks.append("It keeps its files.")
        remarks += [
            f"{each.connection} keeps its own text: “{each.pieces[0].text[:60]}”."
            for each in variants
            if each.delivery.own_texts
        ]
        price = sum((variant.price for variant in variants if at), Decimal(0))
        return cls(row.number, earlier, change, draft.text, at, price, " ".join(remarks))


def correct(tenant: Tenant, row: Row, drafts: list[Earlier], to: set[int], at: datetime | None) -> list[Amendment]:
    """Change only what the sheet has changed. `at` is the row's time, if that is new."""
    amendments, added = [], to.difference(*(each.imported_for for each in drafts)) if row.destinations else set()
    for earlier in drafts:
        imported_for = (earlier.imported_for & to) | added if row.destinations else earlier.imported_for
        change = Change(key=key_of(row, tenant.zone, imported_for))
        if not same_text(change["key"], earlier.key):
            change["texts"] = [*divide(row.text), *earlier.added_parts]
        accounts = (earlier.accounts - earlier.imported_for) | (earlier.accounts & imported_for) | added
        if accounts != earlier.accounts:
            change["accounts"] = sorted(accounts or to)
        if row.unready or not same_time(change["key"], earlier.key):
            change["at"] = at.isoformat() if at else None
        amendments.append(Amendment.tried(tenant, row, earlier, change))
        added = set()
    return amendments


def stop(
    tenant: Tenant, earlier: EarlierRows, rows: list[Row]
) -> tuple[dict[int, list[Earlier]], list[Amendment], set[int]]:
    """Obey the rows that are no longer marked to go out.

    Returns the drafts to delete by row, the changes to others, and the rows that need no draft of their own.
    """
    withdrawn: dict[int, list[Earlier]] = {}
    amendments, settled = [], set()
    for row, draft, left in earlier.stopped_by(rows):
        if left:
            change = Change(key=with_accounts(draft.key, left & draft.imported_for), accounts=sorted(left))
        elif row.is_over or draft.is_started:
            withdrawn.setdefault(row.number, []).append(draft)
            continue
        else:
            change = Change(key=key_of(row, tenant.zone, draft.imported_for), at=None)
            settled.add(row.number)
        amendments.append(Amendment.tried(tenant, row, draft, change))
    return withdrawn, amendments, settled
