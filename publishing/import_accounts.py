"""The accounts that a spreadsheet's rows go to, and the drafts that carry them there."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from publishing.addressing import accounts_named
from publishing.copies import new_copy
from publishing.models import Draft, Part
from publishing.sheets.marks import Destination
from publishing.states import goes_itself, record_consent
from publishing.text.dividers import divide
from publishing.variants import Piece, Variant, adapt
from tenants.connections import Accounts
from tenants.models import Connection


def accounts_at(accounts: Accounts, destination: Destination) -> list[Connection]:
    """A network alone means its default account, or else its first. A handle that could be several is none."""
    found = accounts_named(accounts, network=destination.network, handle=destination.handle)
    if not destination.handle:
        return [each for each in found if each.is_default] or found[:1]
    return found if len(found) == 1 else []


def accounts_for(accounts: Accounts, destinations: Sequence[Destination]) -> set[int]:
    """The ids of those that a row names. One that names none is for the default accounts."""
    named = (each for destination in destinations for each in accounts_at(accounts, destination))
    return {each.pk for each in (named if destinations else accounts.default)}


def new_draft(accounts: Accounts, text: str, *, chat_id: int, to: Iterable[int]) -> tuple[Draft, list[Variant]]:
    """A draft that is not saved, and what each account would get of it."""
    draft = Draft(chat_id=chat_id, origin=Draft.Origin.IMPORTED, accounts=sorted(to))
    return draft, adapt(draft, [Piece(each, [], part=Part(text=each)) for each in divide(text)], accounts)


def describe(variant: Variant) -> str:
    split = f" in {len(variant.pieces)} parts" if len(variant.pieces) > 1 else ""
    return f"{variant.connection}{split}{' without the @ of others’ handles' if variant.dropped_handles else ''}"


def save_all(chat_id: int, posts: Sequence[tuple[Draft, str, list[Variant], datetime | None]]) -> None:
    """Save each draft with its text, and schedule those with a time.

    In bulk, so that 5,000 rows do not keep SQLite's one write lock for long.
    """
    copies = []
    for draft, _, variants, at in posts:
        if at and goes_itself(draft, variants):
            record_consent(draft, variants[0], at)
        elif at:
            draft.status, draft.scheduled_at = Draft.Status.COPIED, at
            draft.price = sum(variant.reserve for variant in variants)
            for variant in variants:
                record_consent(copy := new_copy(draft, variant), variant, at)
                copies.append((copy, variant))
    drafts = Draft.objects.for_chat(chat_id)
    drafts.bulk_create(draft for draft, *_ in posts)
    drafts.bulk_create(copy for copy, _ in copies)
    parts = [
        Part(draft=draft, position=position, text=each)
        for draft, text, *_ in posts
        for position, each in enumerate(divide(text))
    ]
    for copy, variant in copies:
        parts += (Part(draft=copy, position=index, text=piece.text) for index, piece in enumerate(variant.pieces))
    Part.objects.for_chat(chat_id).bulk_create(parts)
