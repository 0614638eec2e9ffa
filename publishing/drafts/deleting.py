"""The bin. Parts that are already out stay there: see `takedown` for those."""

from django.db.models import QuerySet
from django.utils import timezone

from publishing.accounts.choosing import drop_deleted
from publishing.delivery.states import back_to_draft, hold, open_attempt, withdraw
from publishing.drafts import rights
from publishing.drafts.rights import Right
from publishing.drafts.selection import Selection, Stale, locked
from publishing.models import Draft, Hold


def delete_draft(chat_id: int, draft_id: int, revision: int) -> None:
    with locked(chat_id, draft_id, revision) as selection:
        rights.require(Right.DELETE, selection)
        if not selection.is_at_rest:
            raise Stale(selection.number)
        mark_deleted(selection)


def mark_deleted(selection: Selection) -> None:
    """Nothing more of it goes out."""
    if selection.unfinished:
        drop_deleted(selection)
    for delivery in selection.unfinished:
        if delivery.claim:
            raise Stale(selection.number)
        withdraw(delivery, Draft.Status.DELETED)
    if not selection.chosen:
        selection.draft.deleted_at = timezone.now()
    selection.draft.is_approved = False
    selection.draft.revision += 1


def undelete(chat_id: int, draft_id: int, revision: int) -> None:
    """Bring back a deleted draft. One that had a time still to come, or may be partly out, waits for an answer."""
    with locked(chat_id, draft_id, revision) as selection:
        rights.require(Right.CHANGE, selection)
        if selection.status != Draft.Status.DELETED:
            raise Stale(selection.number)
        selection.draft.deleted_at = None
        selection.draft.revision += 1
        rest, now = [], timezone.now()
        for delivery in selection.chosen:
            delivery.revision += 1
            asked = delivery.holds.last()
            if asked and asked.reason == Hold.Reason.UNKNOWN and open_attempt(delivery):
                hold([delivery], Hold.Reason.UNKNOWN, asked.detail)
            else:
                rest.append(delivery)
        as_one = selection.has_several and not selection.only
        if rest and was_restored(selection.draft):
            hold(rest, Hold.Reason.RESTORED, as_one=as_one)
        elif any(each.live_parts or open_attempt(each) or (each.scheduled_at or now) > now for each in rest):
            hold(rest, Hold.Reason.CHANGED, "You deleted it, and brought it back.", as_one=as_one)
        else:
            for delivery in rest:
                back_to_draft(delivery)


def was_restored(draft: Draft) -> bool:
    """Whether it came back from a backup, and so may be out with no record of that."""
    return draft.holds.filter(reason=Hold.Reason.RESTORED).exists()


def deleted_drafts(chat_id: int) -> QuerySet[Draft]:
    return Draft.objects.for_chat(chat_id).exclude(deleted_at=None).order_by("-deleted_at", "-pk")
