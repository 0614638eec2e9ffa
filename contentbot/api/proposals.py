"""The drafts that a token works on, and telling the user what it did in the transaction that does it."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from contentbot.api.models import ApiToken, Proposal
from publishing.drafts import rights
from publishing.drafts.rights import Right
from publishing.drafts.selection import Selection, Stale, find
from publishing.models import Card, Draft, Review
from publishing.reviews.records import note_request
from tenants.errors import Forbidden
from tenants.models import Notice
from tenants.outbox import notify
from tenants.runtime import throttles

# Past this many cards in a window, the rest are one message, which is edited as it grows.
CARDS_A_WINDOW = 3
WINDOW = timedelta(minutes=5)
_SOURCES_TOLD_EVERY_SECONDS = 3600


def whole_draft(chat_id: int, draft_id: int) -> Selection:
    """A delivery has no id in the API, and is reached through its draft."""
    if (selection := find(chat_id, draft_id)).draft.pk != draft_id:
        raise Draft.DoesNotExist
    return selection


def draft_to_change(token: ApiToken, draft_id: int, revision: int, right: Right = Right.CHANGE) -> Selection:
    """Return the draft at that revision, or refuse before any work is done."""
    selection = whole_draft(token.chat_id, draft_id)
    if why := rights.refusal(token.actor, right, selection):
        raise Forbidden(why)
    if selection.revision != revision:
        raise Stale(draft_id)
    selection.require_changeable()
    return selection


def propose(token: ApiToken, draft_id: int, *, suggested: datetime | str | None = None, is_going: bool = False) -> None:
    proposal = Proposal.objects.for_chat(token.chat_id).create(
        draft_id=draft_id,
        token=token,
        proposed_by=token.label,
        suggested=suggested if isinstance(suggested, str) else "",
        suggested_at=suggested if isinstance(suggested, datetime) else None,
    )
    if token.chat.is_team:
        Draft.objects.for_chat(token.chat_id).filter(pk=draft_id).update(author=token.member)
        note_request(proposal.draft, proposal.suggested_at)
    _announce(proposal, is_going=is_going)


def note_change(token: ApiToken, draft_id: int, *, is_going: bool = False) -> None:
    """Send a new card, and retire the old ones: words must not change under a button that the user is about to tap."""
    Card.objects.for_chat(token.chat_id).filter(draft=draft_id).update(is_whole=False)
    if token.chat.is_team:
        # A program has no button for asking again.
        for review in Review.objects.for_chat(token.chat_id).filter(draft=draft_id, state=Review.State.SENT_BACK):
            note_request(review.draft, review.suggested_at)
    proposals = Proposal.objects.for_chat(token.chat_id)
    proposal, _ = proposals.update_or_create(draft_id=draft_id, defaults={"changed_by": token.label})
    _announce(proposal, is_going=is_going)


def note_change_of_sources(token: ApiToken) -> None:
    if throttles.count(f"api-sources:{token.pk}", seconds=_SOURCES_TOLD_EVERY_SECONDS) == 1:
        notify(token.chat_id, "sources_changed", label=token.label)


def _announce(proposal: Proposal, *, is_going: bool) -> None:
    chat_id, now = proposal.chat_id, timezone.now()
    recent = Notice.objects.for_chat(chat_id).filter(created_at__range=(now - WINDOW, now))
    cards = recent.filter(kind="draft", data__has_key="by_token")
    listed = [proposal.draft_id]
    if flood := recent.filter(kind="proposals").last():
        updates = recent.filter(kind="proposals_update", data__flood=flood.pk)
        if not _unsent(recent.filter(pk=flood.pk) | updates):
            notify(chat_id, "proposals_update", flood=flood.pk)
    elif _unsent(cards.filter(data__draft_id=proposal.draft_id)):
        return
    elif cards.count() < CARDS_A_WINDOW:
        notify(chat_id, "draft", draft_id=proposal.draft_id, by_token=True, awaits_outcome=is_going)
        return
    else:
        flood = notify(chat_id, "proposals")
        flood.data = {"flood": flood.pk}
        flood.save(update_fields=["data"])
        for card in _unsent(cards):
            listed.append(card.data["draft_id"])
            card.delete()
    Proposal.objects.for_chat(chat_id).filter(draft__in=listed).update(flood=flood.pk)


def _unsent(notices: QuerySet[Notice]) -> list[Notice]:
    """Lock those that are yet to be put into words, so that they will show this transaction's work."""
    return list(notices.filter(status=Notice.Status.PENDING, tries=0).select_for_update())
