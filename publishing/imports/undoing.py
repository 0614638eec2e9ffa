"""Undoing imports, in any order."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from publishing.delivery.states import OUT_OF_QUEUE, is_touched, open_attempt, withdraw
from publishing.drafts import rights
from publishing.drafts.cards import outdate_cards
from publishing.drafts.deleting import delete_draft, undelete
from publishing.drafts.rights import Right
from publishing.drafts.selection import locked
from publishing.imports.amending import Change, amend
from publishing.imports.duplicates import Earlier, is_imported_again
from publishing.imports.keys import marks_of
from publishing.models import Attempt, Delivery, Draft
from publishing.reviews.reviewing import submit
from publishing.schedule.consent import give_consent
from publishing.schedule.scheduling import times_of
from tenants.actors import current_actor, only
from tenants.errors import Forbidden, InvalidInput
from tenants.models import Role, Tenant

# One thing that an import did, as JSON. It has any of:
#   "id"        the draft that it made or, with "was", changed
#   "was"       the change that takes that back, with the "key" and the "revision" that the import left
#   "replaced"  how to restore the drafts that it deleted
#   "then"      the steps of earlier imports that were undone while this one stood on them
Step = dict[str, Any]
Receipt = list[Step]
_BATCH = 500


@dataclass
class Undone:
    removed: int = 0
    restored: set[int] = field(default_factory=set)  # the ids of the drafts that are as they were
    out: int = 0  # on their way or published, and so left alone
    stopped: int = 0  # of those, the ones that were still to go to other accounts
    corrected: int = 0  # by a later import, which they now belong to


def undo_import(tenant: Tenant, receipt: Receipt, *, later: Sequence[Receipt] = ()) -> Undone:
    """Delete the drafts that have not gone out, and bring back what they replaced.

    A step that one of the `later` imports has corrected is added to that receipt, to be undone with it.
    """
    _require_own(tenant.chat_id, receipt)
    undone, own = Undone(), []
    successors = {pk: step for each in reversed(later) for step in _all_steps(each) for pk in _corrected_in(step)}
    for step in receipt:
        if successor := successors.get(step.get("id", 0)):
            successor.setdefault("then", []).append(step)
            undone.corrected += 1
        else:
            own.append(step)
    for start in range(0, len(own), _BATCH):
        batch = own[start : start + _BATCH]
        gone = _delete_untried(tenant.chat_id, [step["id"] for step in batch if step.keys() == {"id"}])
        undone.removed += len(gone)
        for step in batch:
            if step.get("id") not in gone:
                _undo(tenant, step, undone)
    return undone


def how_to_restore(replaced: list[Earlier]) -> Step:
    ways = [[each.draft_id, each.revision + 1, each.at and each.at.isoformat(), [*each.times]] for each in replaced]
    return {"replaced": ways} if ways else {}


def _require_own(chat_id: int, receipt: Receipt) -> None:
    """A writer could undo none of a colleague's import, and would use up its receipt."""
    if not (actor := current_actor()).has(Role.APPROVER):
        own = set(Draft.objects.for_chat(chat_id).filter(author=actor.member).values_list("pk", flat=True))
        made = {step["id"] for step in receipt if "id" in step and "was" not in step}
        changed = {draft_id for step in receipt for draft_id in _corrected_in(step)}
        if not own >= (made or changed):
            raise Forbidden(only(Role.APPROVER))


def _all_steps(receipt: Receipt) -> Iterator[Step]:
    """The oldest of each chain comes last."""
    for step in receipt:
        yield step
        yield from _all_steps(step.get("then", []))


def _corrected_in(step: Step) -> list[int]:
    return [step["id"]] if "was" in step else [draft_id for draft_id, *_ in step.get("replaced", ())]


@transaction.atomic
def _delete_untried(chat_id: int, draft_ids: list[int]) -> set[int]:
    """Delete at once those that only wait, and so have no question or trouble to settle. Return their ids."""
    drafts, deliveries = Draft.objects.for_chat(chat_id), Delivery.objects.for_chat(chat_id).filter(is_chosen=True)
    # Locked first, so that the next query sees all that a worker has done to them.
    waiting = drafts.filter(pk__in=draft_ids, deleted_at=None).select_for_update(no_key=True)
    if not (actor := current_actor()).has(Role.APPROVER):
        waiting = waiting.filter(author=actor.member)
    held = list(waiting.order_by("pk").values_list("pk", flat=True))
    list(deliveries.filter(draft__in=held).select_for_update().order_by("pk").values("pk"))
    is_untried = Q(status__in=[Draft.Status.DRAFT, Draft.Status.SCHEDULED], claim=None, last_error="") & ~Q(
        Exists(Attempt.objects.for_chat(chat_id).filter(part__delivery=OuterRef("pk")))
    )
    gone = set(held) - set(deliveries.filter(~is_untried, draft__in=held).values_list("draft", flat=True))
    drafts.filter(pk__in=gone).update(deleted_at=timezone.now(), revision=F("revision") + 1)
    deliveries.filter(draft__in=gone).update(
        status=Draft.Status.DELETED, is_frozen=False, revision=F("revision") + 1, **OUT_OF_QUEUE
    )
    outdate_cards(chat_id, draft_id__in=gone)
    return gone


def _undo(tenant: Tenant, step: Step, undone: Undone) -> None:
    try:
        with transaction.atomic():
            if "id" in step:
                _take_back(tenant, step, undone)
            undone.restored |= {way[0] for way in step.get("replaced", ()) if _restore(tenant, *way)}
            for earlier in step.get("then", ()):
                _undo(tenant, earlier, undone)
    except InvalidInput:
        undone.out += 1
        if "id" in step and "was" not in step:
            undone.stopped += _stop_the_rest(tenant.chat_id, step["id"])


def _stop_the_rest(chat_id: int, draft_id: int) -> bool:
    """A post that one account has is kept from those that have none of it yet."""
    with suppress(InvalidInput), locked(chat_id, draft_id) as selection:
        rights.require(Right.DELETE, selection)
        rest = [each for each in selection.unfinished if not each.claim and not is_touched(each)]
        if rest == selection.chosen:
            return False
        for delivery in rest:
            withdraw(delivery, Draft.Status.DELETED)
        return bool(rest)
    return False


def _take_back(tenant: Tenant, step: Step, undone: Undone) -> None:
    with locked(tenant.chat_id, step["id"]) as selection:
        draft, rows = selection.draft, selection.chosen
        if any(row.claim or row.published_at or row.live_parts or open_attempt(row) for row in rows):
            raise InvalidInput("It has gone out.")
    if "was" in step and not is_imported_again(draft, step["was"]["key"]):
        # With another key, the import_drafts command has corrected it since.
        if draft.status != Draft.Status.DELETED and marks_of(draft.origin_key) == marks_of(step["key"]):
            _change_back(tenant, draft, step)
            undone.restored.add(draft.pk)
        return
    if draft.status != Draft.Status.DELETED:
        delete_draft(tenant.chat_id, draft.pk, draft.revision)
    undone.removed += draft.pk not in undone.restored
    undone.restored.discard(draft.pk)


def _change_back(tenant: Tenant, draft: Draft, step: Step) -> None:
    """It gets its old time if it still can, unless the user has since changed it and not confirmed that."""
    was: Change = step["was"]
    if draft.revision == step["revision"] or draft.status == Draft.Status.SCHEDULED:
        with suppress(InvalidInput):
            amend(tenant, draft.pk, draft.revision, was)
            return
    amend(tenant, draft.pk, draft.revision, {**was, "at": None})


def _restore(
    tenant: Tenant, draft_id: int, deleted_revision: int, scheduled_for: str | None, on: list[int] | None = None
) -> bool:
    """Bring a replaced draft back, to its time if that is still ahead and it can be paid for.

    It is scheduled only `on` the connections where it was. Release 2's receipts do not name them.
    """
    drafts = Draft.objects.for_chat(tenant.chat_id)
    # With no key, the same row has been imported again since.
    if not (draft := drafts.filter(pk=draft_id, revision=deleted_revision).exclude(origin_key="").first()):
        return False
    if draft.deleted_at:
        undelete(tenant.chat_id, draft_id, deleted_revision)
    elif deleted := [each for each in draft.chosen if each.status == Draft.Status.DELETED]:
        for delivery in deleted:
            undelete(tenant.chat_id, delivery.number, delivery.revision)
    else:
        return False
    at = datetime.fromisoformat(scheduled_for) if scheduled_for else None
    with suppress(InvalidInput), locked(tenant.chat_id, draft_id) as selection:
        among = [each for each in selection.unfinished if on is None or each.connection_id in on]
        is_connected = all(selection.accounts[each.connection_id].is_connected for each in among)
        if at and tenant.is_team:
            submit(selection, at)
        elif at and at > timezone.now() and is_connected:
            times = {connection.pk: own for connection, own in times_of(selection, selection.chosen).items()}
            give_consent(tenant, selection, at, times=times, among=among)
    return True
