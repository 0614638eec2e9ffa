"""The accounts that a spreadsheet's rows go to, and the drafts that carry them there."""

from collections.abc import Collection, Sequence
from datetime import datetime

from publishing.accounts.addressing import accounts_named
from publishing.accounts.variants import Variant, variants_for
from publishing.drafts.pieces import Piece, texts_in
from publishing.imports.sheets.marks import Destination
from publishing.models import Delivery, Draft, Part, Review
from publishing.networks import NETWORKS, place_of
from publishing.reviews.records import waiting_for
from publishing.schedule.consent import consent_to_new
from publishing.text.dividers import divide
from tenants.connections import Accounts
from tenants.models import Connection, Tenant


def places_to_name(accounts: Accounts) -> set[str]:
    """Every network that the bot posts to, and each place where this user has an account."""
    networks = {key.replace("_", "") for key, network in NETWORKS.items() if network.publisher}
    return networks | set(map(place_of, accounts.connected))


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


def new_draft(accounts: Accounts, text: str, *, chat_id: int, to: Collection[int]) -> tuple[Draft, list[Variant]]:
    """A draft that is not saved, and what each account would get of it."""
    draft, written = Draft(chat_id=chat_id, origin=Draft.Origin.IMPORTED), [Piece(each, []) for each in divide(text)]
    return draft, variants_for(draft, written, accounts.among(to) if to else accounts.default, accounts)


def describe(variant: Variant) -> str:
    split = f" in {len(variant.pieces)} parts" if len(variant.pieces) > 1 else ""
    return f"{variant.connection}{split}{' without the @ of others’ handles' if variant.dropped_handles else ''}"


def save_all(tenant: Tenant, posts: Sequence[tuple[Draft, str, list[Variant], datetime | None]]) -> None:
    """Save each draft with its text, and schedule those with a time. A team's wait for review instead.

    In bulk, so that 5,000 rows do not keep SQLite's one write lock for long.
    """
    chat_id = tenant.chat_id
    scheduled = [(variant, at) for _, _, variants, at in posts if at and not tenant.is_team for variant in variants]
    for variant, at in scheduled:
        consent_to_new(tenant, variant, at)
    Draft.objects.for_chat(chat_id).bulk_create(draft for draft, *_ in posts)
    if tenant.is_team:
        reviews = (Review(draft=draft, **waiting_for(at)) for draft, _, _, at in posts if at)
        Review.objects.for_chat(chat_id).bulk_create(reviews)
    Delivery.objects.for_chat(chat_id).bulk_create(each.delivery for _, _, variants, _ in posts for each in variants)
    parts = [
        Part(draft=draft, position=position, text=each)
        for draft, text, *_ in posts
        for position, each in enumerate(divide(text))
    ]
    for variant, _ in scheduled:
        parts += (
            Part(delivery=variant.delivery, position=index, text=text)
            for index, text in enumerate(texts_in(variant.pieces))
        )
    Part.objects.for_chat(chat_id).bulk_create(parts)
