"""Keeping a draft's review in step with what is done to the draft, which must be locked."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from publishing.accounts.variants import Variant
from publishing.drafts.selection import Selection
from publishing.models import Draft, Review
from tenants.actors import current_actor

CHASE_AHEAD = timedelta(hours=1)

Snapshot = dict[str, dict[str, Any]]


def review_of(draft: Draft) -> Review | None:
    return Review.objects.for_chat(draft.chat_id).filter(draft=draft).first() if draft.chat.is_team else None


def waiting_for(suggested_at: datetime | None) -> dict[str, Any]:
    """The fields of a review that has just been asked for."""
    now, chase_at = timezone.now(), None
    if suggested_at and suggested_at > now:
        chase_at = suggested_at - min(CHASE_AHEAD, (suggested_at - now) / 2)
    return {"state": Review.State.WAITING, "asked_at": now, "suggested_at": suggested_at, "chase_at": chase_at}


def note_request(draft: Draft, suggested_at: datetime | None) -> None:
    Review.objects.for_chat(draft.chat_id).update_or_create(draft=draft, defaults=waiting_for(suggested_at))


def note_change(selection: Selection, *, was_under_way: bool) -> None:
    """What had been approved needs approving again. It keeps its times, and its hold does the chasing."""
    selection.draft.editor = current_actor().member
    if was_under_way:
        note_request(selection.draft, None)


def note_approval(selection: Selection, approved: Sequence[Variant]) -> None:
    review = review_of(selection.draft) or Review(chat_id=selection.draft.chat_id, draft=selection.draft)
    left = [each for each in selection.rows if each.is_chosen and not each.is_finished]
    is_whole = len(approved) == len(left)
    review.seen = ({} if is_whole else review.seen) | snapshot_of(approved)
    review.reviewer, review.note = current_actor().member, ""
    if all(each.consent_revision == each.revision for each in left):
        review.state, review.suggested_at, review.chase_at = Review.State.APPROVED, None, None
    review.save()


def snapshot_of(variants: Sequence[Variant]) -> Snapshot:
    """Write down what each account gets, by the id of its connection."""
    return {
        str(variant.connection.pk): {
            "account": str(variant.connection),
            "texts": [piece.outgoing_text for piece in variant.pieces],
            "files": [[[media.file.name, media.alt_text] for media in piece.media] for piece in variant.pieces],
            "options": {**variant.options, "quote": str(variant.quote), "reply_url": variant.delivery.reply_url},
        }
        for variant in variants
    }
