"""Undoing an import."""

from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Exists, F, OuterRef
from django.utils import timezone

from publishing.cards import outdate_cards
from publishing.copies import copies_of
from publishing.drafts import delete_draft, undelete
from publishing.imported import Earlier
from publishing.models import Attempt, Draft, Part
from publishing.states import OUT_OF_QUEUE, give_consent, locked, open_attempt
from tenants.connections import Accounts
from tenants.errors import InvalidInput
from tenants.models import Tenant

# What an import did, as JSON: each draft that it made, with those that it replaced.
Receipt = list[dict[str, Any]]
_BATCH = 500


class Undone(NamedTuple):
    removed: int
    restored: int
    out: int  # on their way or published, and so left alone


def undo_import(tenant: Tenant, receipt: Receipt) -> Undone:
    """Delete the drafts that have not gone out, and bring back those that they replaced."""
    removed = restored = 0
    for start in range(0, len(receipt), _BATCH):
        batch = receipt[start : start + _BATCH]
        gone = _delete_untried(tenant.chat_id, [made["id"] for made in batch if "replaced" not in made])
        rest = _undo_each(tenant, [made for made in batch if made["id"] not in gone])
        removed, restored = removed + len(gone) + rest.removed, restored + rest.restored
    return Undone(removed, restored, len(receipt) - removed)


@transaction.atomic
def _delete_untried(chat_id: int, draft_ids: list[int]) -> set[int]:
    """Delete at once those that only wait, and so have no question, copy or trouble to settle. Return their ids."""
    drafts = Draft.objects.for_chat(chat_id)
    # Locked first, so that the next query sees all that a worker has done to them.
    held = list(drafts.filter(pk__in=draft_ids).select_for_update().order_by("pk").values_list("pk", flat=True))
    waiting = drafts.filter(pk__in=held, status__in=[Draft.Status.DRAFT, Draft.Status.SCHEDULED], claim=None)
    untried = waiting.filter(last_error="", published_at=None).exclude(
        Exists(drafts.filter(original=OuterRef("pk")))
        | Exists(Attempt.objects.for_chat(chat_id).filter(part__draft=OuterRef("pk")))
        | Exists(Part.objects.for_chat(chat_id).filter(draft=OuterRef("pk")).exclude(remote_id=""))
    )
    gone = set(untried.values_list("pk", flat=True))
    drafts.filter(pk__in=gone).update(
        status=Draft.Status.DELETED, deleted_at=timezone.now(), revision=F("revision") + 1, **OUT_OF_QUEUE
    )
    outdate_cards(chat_id, draft_id__in=gone)
    return gone


def _undo_each(tenant: Tenant, receipt: Receipt) -> Undone:
    removed = restored = 0
    for made in receipt:
        with locked(tenant.chat_id, made["id"]) as draft:
            rows = (draft, *copies_of(draft))
            is_out = any(row.claim or row.published_at or row.live_parts or open_attempt(row) for row in rows)
        if is_out:
            continue
        with suppress(InvalidInput), transaction.atomic():  # a worker has just taken it
            if draft.status != Draft.Status.DELETED:
                delete_draft(tenant.chat_id, draft.pk, draft.revision)
            removed += 1
            restored += sum(_restore(tenant, *each) for each in made.get("replaced", ()))
    return Undone(removed, restored, len(receipt) - removed)


def how_to_restore(replaced: list[Earlier]) -> dict[str, Any]:
    ways = [[each.draft_id, each.revision + 1, each.at and each.at.isoformat()] for each in replaced]
    return {"replaced": ways} if ways else {}


def _restore(tenant: Tenant, draft_id: int, deleted_revision: int, scheduled_for: str | None) -> bool:
    """Bring a replaced draft back, to its time if that is still ahead and it can be paid for."""
    deleted = Draft.objects.for_chat(tenant.chat_id).filter(pk=draft_id, revision=deleted_revision)
    # With no key, the same row has been imported again since.
    if not deleted.exclude(origin_key="").exists():
        return False
    undelete(tenant.chat_id, draft_id, deleted_revision)
    at = datetime.fromisoformat(scheduled_for) if scheduled_for else None
    with suppress(InvalidInput), locked(tenant.chat_id, draft_id) as draft:
        named = draft.accounts or [draft.connection_id]
        if at and at > timezone.now() and set(named) <= {each.pk for each in Accounts(tenant).connected}:
            give_consent(tenant, draft, at)
    return True
