"""Making and changing drafts. Every change names the revision that the user was looking at.

A `draft_id` may also be the number of one delivery, and then the change is for that account alone.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import transaction

from publishing.accounts.choosing import drop_deleted
from publishing.accounts.tailoring import made_fit, tailor
from publishing.accounts.variants import Variant, best_quote
from publishing.delivery.states import accept_changed_source, hold, is_touched, standing_drafts
from publishing.drafts import history, rights
from publishing.drafts.checks import check_storable
from publishing.drafts.pieces import Piece, texts_in, write
from publishing.drafts.rights import Right
from publishing.drafts.selection import Selection, locked
from publishing.drafts.subjects import Subject
from publishing.models import Delivery, Draft, Hold, Part
from publishing.networks import rules_of
from publishing.reviews.records import note_change
from publishing.text.dividers import divide
from publishing.text.matching import new_positions
from publishing.writer import voice
from tenants.actors import current_actor
from tenants.connections import Accounts
from tenants.errors import InvalidInput
from tenants.models import Tenant

MAX_SOURCE_CHARACTERS = 8000


@transaction.atomic
def create_draft(
    tenant: Tenant, texts: Sequence[str], *, subject: Subject | None = None, accounts: Sequence[int] = (), **fields: Any
) -> Draft:
    """For the default accounts, unless `accounts` has others. Its length is checked before it can be scheduled."""
    check_storable(texts)
    fields.setdefault("author", current_actor().member)
    if subject:
        fields |= {
            "source_version": subject.version,
            "source_article": subject.article,
            "source_author": subject.author,
            "source_url": subject.url,
            "source_text": subject.text[:MAX_SOURCE_CHARACTERS],
        }
    draft, own = Draft(chat_id=tenant.chat_id, **fields), Accounts(tenant)
    chosen = [own[connection_id] for connection_id in accounts] or own.default
    if subject:
        draft.quote = best_quote(draft, chosen)
    draft.save()
    parts = (Part(draft=draft, position=position, text=text) for position, text in enumerate(texts))
    Part.objects.for_chat(tenant.chat_id).bulk_create(parts)
    # An account that is switched on later starts with the source's options too.
    options = {each: rules_of(each).options_for_source(subject.extras) for each in own.connected if subject}
    Delivery.objects.for_chat(tenant.chat_id).bulk_create(
        Delivery(draft=draft, connection=each, is_chosen=each in chosen, options=options.get(each, {}))
        for each in dict.fromkeys([*chosen, *own.connected])
        if each in chosen or options.get(each)
    )
    return draft


@contextmanager
def revising(chat_id: int, draft_id: int, revision: int | None) -> Iterator[Selection]:
    """For one change. Whatever the user agreed to, this is no longer it, so a scheduled post waits to be confirmed."""
    with locked(chat_id, draft_id, revision) as selection:
        rights.require(Right.CHANGE, selection)
        selection.require_changeable()
        under_way = [delivery for delivery in selection.chosen if delivery.status in Draft.UNDER_WAY]
        earliest = min((delivery.scheduled_at for delivery in under_way if delivery.scheduled_at), default=None)
        # Asked now, since a change of accounts must not change what it is a change of.
        is_for_one = selection.edited is not None
        yield selection
        if not is_for_one:
            drop_deleted(selection)
        for delivery in selection.unfinished:
            accept_changed_source(delivery)
            delivery.is_frozen, delivery.revision = is_touched(delivery), delivery.revision + 1
            delivery.scheduled_at = delivery.scheduled_at or earliest
        if under_way and selection.unfinished:
            hold(selection.unfinished, Hold.Reason.CHANGED, as_one=selection.has_several and not selection.only)
        if selection.draft.chat.is_team:
            note_change(selection, was_under_way=bool(under_way))
        selection.draft.is_approved = False
        selection.draft.revision += 1


@contextmanager
def changing(chat_id: int, draft_id: int, revision: int | None) -> Iterator[Selection]:
    """Like `revising`, for a change that can be undone."""
    with revising(chat_id, draft_id, revision) as selection, history.recording(selection):
        yield selection


def put(selection: Selection, pieces: Sequence[Piece]) -> None:
    """Store what a change has made of `selection.pieces`."""
    check_storable(texts_in(pieces))
    if delivery := selection.edited:
        tailor(selection, delivery, made_fit(selection, delivery, pieces))
    else:
        write(selection.draft, pieces)


def unsent_piece(selection: Selection, position: int) -> Piece:
    if not 0 <= position < len(pieces := selection.pieces):
        raise Part.DoesNotExist
    if selection.edited and pieces[position].is_sent:
        raise InvalidInput(f"That part is already on {selection.edited.connection.network_name}.")
    return pieces[position]


def edit_part(chat_id: int, draft_id: int, revision: int | None, *, position: int, text: str) -> None:
    """A line of dashes in the text divides it, and the rest become the parts after this one."""
    texts = divide(text)
    check_storable(texts[:1])
    with changing(chat_id, draft_id, revision) as selection:
        old, pieces = unsent_piece(selection, position), selection.pieces
        # Edits are shown to whatever model the user has later.
        if selection.draft.model_text and old.text != texts[0] and not selection.draft.is_private:
            voice.record_correction(chat_id, before=old.text, after=texts[0])
        pieces[position : position + 1] = with_texts([old], texts)
        put(selection, pieces)


def add_part(chat_id: int, draft_id: int, revision: int, *, text: str) -> int:
    """Returns the position of the last part."""
    with changing(chat_id, draft_id, revision) as selection:
        pieces = [*selection.pieces, *(Piece(each, []) for each in divide(text))]
        put(selection, pieces)
    return len(pieces) - 1


def remove_part(chat_id: int, draft_id: int, revision: int, *, position: int) -> None:
    with changing(chat_id, draft_id, revision) as selection:
        if len(pieces := selection.pieces) == 1:
            raise InvalidInput("That is the only part. Delete the draft instead.")
        unsent_piece(selection, position)
        put(selection, pieces[:position] + pieces[position + 1 :])


def to_split(selection: Selection) -> Variant | None:
    """What Split would work on. With several accounts there is nothing, as each gets its own split unasked."""
    variants = selection.still_to_go()
    if len(variants) != 1 or texts_in((variant := variants[0]).pieces) != texts_in(selection.pieces):
        return None
    return variant if any(len(variant.split(piece)) > 1 for piece in variant.pieces) else None


def split_draft(tenant: Tenant, draft_id: int, revision: int) -> None:
    """Turn each part that is too long into several."""
    with changing(tenant.chat_id, draft_id, revision) as selection:
        if variant := to_split(selection):
            # The variant's files may be a delivery's rows.
            pairs = zip(variant.pieces, selection.pieces, strict=True)
            variant.pieces = [piece._replace(media=own.media) for piece, own in pairs]
            put(selection, variant.all_split())


def apply_rewrite(chat_id: int, draft_id: int, revision: int, *, texts: Sequence[str]) -> None:
    _replace_texts(chat_id, draft_id, revision, texts, model_text="\n\n".join(texts))


def retype(chat_id: int, draft_id: int, revision: int, *, texts: Sequence[str]) -> None:
    """Replace all its words with the user's own."""
    _replace_texts(chat_id, draft_id, revision, texts, model_text="")


def undo(chat_id: int, draft_id: int, revision: int) -> None:
    """Take back the last change. Like any change, it leaves the draft waiting for consent."""
    with revising(chat_id, draft_id, revision) as selection:
        history.step(selection, forward=False)


def redo(chat_id: int, draft_id: int, revision: int) -> None:
    with revising(chat_id, draft_id, revision) as selection:
        history.step(selection, forward=True)


def set_quote(chat_id: int, draft_id: int, revision: int, *, with_link: bool) -> None:
    with changing(chat_id, draft_id, revision) as selection:
        unsent_piece(selection, 0)
        quote = Draft.Quote.LINK if with_link and selection.draft.source_url else Draft.Quote.NONE
        if delivery := selection.edited:
            delivery.own_quote = delivery.quote = quote
        else:
            share_quote(selection, quote)


def share_quote(selection: Selection, quote: Draft.Quote) -> None:
    """Set it for every account, including any that had its own."""
    selection.draft.quote = quote
    for delivery in selection.rows:
        delivery.own_quote = ""


def approved_about(chat_id: int, articles: list[str]) -> list[Draft]:
    about = Draft.objects.for_chat(chat_id).filter(source_article__in=articles)
    return list(about.filter(is_approved=True, deleted_at=None))


def live_draft_about(chat_id: int, article: str) -> Draft | None:
    return standing_drafts(chat_id).filter(source_article=article).last()


def _replace_texts(chat_id: int, draft_id: int, revision: int, texts: Sequence[str], *, model_text: str) -> None:
    check_storable(texts)
    with changing(chat_id, draft_id, revision) as selection:
        unsent_piece(selection, 0)
        if not selection.only:
            selection.draft.model_text = model_text
        put(selection, with_texts(selection.pieces, texts))


def with_texts(old: Sequence[Piece], texts: Sequence[str]) -> list[Piece]:
    """Files stay with their words."""
    new = [Piece(text, []) for text in texts]
    for piece, position in zip(old, new_positions(texts_in(old), texts), strict=True):
        new[position].media.extend(piece.media)
    return new
