"""Correcting an imported draft in place, so that its files, its accounts' own texts and its versions stay."""

from datetime import datetime
from typing import NotRequired, TypedDict

from django.db import transaction
from django.utils import timezone

from publishing.addressing import choose_accounts
from publishing.checks import check_draft
from publishing.drafts import retype
from publishing.import_keys import own_key
from publishing.models import Draft
from publishing.states import as_seen, back_to_draft, find_draft, give_consent, locked, require_changeable
from publishing.variants import Variant, variants_of
from tenants.errors import InvalidInput
from tenants.models import Tenant


class Change(TypedDict):
    """What is left out stays as it is. Receipts store this as JSON."""

    key: str
    texts: NotRequired[list[str]]
    accounts: NotRequired[list[int]]
    at: NotRequired[str | None]  # None unschedules it
    times: NotRequired[dict[str, str]]  # by connection, where they differ from `at`


@transaction.atomic
def amend(tenant: Tenant, draft_id: int, revision: int, change: Change) -> Change:
    """Return the change that takes this one back."""
    draft = as_seen(tenant.chat_id, draft_id, revision)
    variants = variants_of(tenant, draft)
    queued = (each for each in variants if each.draft.status == Draft.Status.SCHEDULED)
    times = {str(each.connection.pk): at.isoformat() for each in queued if (at := each.draft.scheduled_at)}
    back = Change(key=draft.origin_key, at=min(times.values(), default=None), times=times)
    if "texts" in change:
        back["texts"] = [part.text for part in draft.parts.all()]
        retype(tenant.chat_id, draft_id, revision, texts=change["texts"])
    if "accounts" in change:
        back["accounts"] = [each.connection.pk for each in variants]
        revision = find_draft(tenant.chat_id, draft_id).revision
        choose_accounts(tenant, draft_id, revision, connection_ids=change["accounts"], as_default=False)
    with locked(tenant.chat_id, draft_id) as draft:
        require_changeable(draft)
        draft.origin_key = own_key(draft.pk, change["key"])
        timing = change if "at" in change else back
        if written := timing["at"]:
            check_draft(tenant, draft)
            at = datetime.fromisoformat(written)
            own = {int(pk): datetime.fromisoformat(each) for pk, each in timing.get("times", {}).items()}
            if "at" in change and min([at, *own.values()]) < timezone.now():
                raise InvalidInput("That time has passed.")
            give_consent(tenant, draft, at, times=own)
        elif "at" in change:
            back_to_draft(draft)
    return back


@transaction.atomic
def try_out(tenant: Tenant, draft_id: int, revision: int, change: Change) -> tuple[Draft, list[Variant]]:
    """The draft and what each account would get of it after the change, which is not kept."""
    amend(tenant, draft_id, revision, change)
    draft = find_draft(tenant.chat_id, draft_id)
    variants = variants_of(tenant, draft)
    transaction.set_rollback(True)
    return draft, variants
