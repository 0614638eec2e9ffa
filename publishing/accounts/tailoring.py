"""Storing what was changed for one account alone."""

from collections.abc import Sequence

from publishing.accounts.variants import opening_for, with_opening
from publishing.delivery.states import is_touched
from publishing.drafts.pieces import Piece, files_in, freeze, share, texts_in
from publishing.drafts.selection import Selection
from publishing.models import Delivery
from publishing.networks import rules_of
from publishing.text.mentions import handles_in, without_mentions


def tailor(selection: Selection, delivery: Delivery, pieces: Sequence[Piece]) -> None:
    """Have one account get these pieces. Words and files that are still the draft's stay shared, and follow it."""
    delivery.own_texts, delivery.own_files = [], []
    if is_touched(delivery):
        freeze(delivery, pieces)
        delivery.own_texts = texts_in(pieces)
        return
    delivery.is_frozen = False
    shared = selection.variant(delivery).pieces
    if files_in(pieces) != files_in(shared):
        delivery.own_files = [[share(each, removed_from=delivery.draft).pk for each in one.media] for one in pieces]
    if delivery.own_files or texts_in(pieces) != texts_in(shared):
        delivery.own_texts = texts_in(pieces)


def made_fit(selection: Selection, delivery: Delivery, pieces: Sequence[Piece]) -> list[Piece]:
    """Take the @ off each new handle that is meant for another of the user's networks, and keep an answer's opening."""
    variant = selection.variant(delivery)
    # These were shown, and may be from a text that was typed for this account alone.
    had = handles_in("\n".join(texts_in(variant.pieces)))
    everywhere = [rules_of(each) for each in selection.accounts.connected]

    def is_foreign(handle: str) -> bool:
        is_meant_elsewhere = any(other.is_own_handle(handle) for other in everywhere)
        return is_meant_elsewhere and not variant.rules.is_own_handle(handle) and handle.lower() not in had

    fit, dropped = [], [*variant.dropped_handles]
    for position, piece in enumerate(pieces):
        text, handles = without_mentions(piece.text, is_foreign)
        if position == 0 and delivery.draft.is_answer:
            text = with_opening(text, opening_for(variant.rules, delivery.reply_url))
        fit.append(piece if piece.is_sent else piece._replace(text=text))
        dropped += handles
    words = "\n".join(texts_in(fit))
    delivery.dropped_handles = [handle for handle in dict.fromkeys(dropped) if handle in words]
    return fit
