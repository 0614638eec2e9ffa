"""Correcting an imported draft in place, so that its files, its accounts' own texts and its versions stay."""

from datetime import datetime
from typing import NotRequired, TypedDict

from django.db import transaction
from django.utils import timezone

from publishing.accounts.addressing import choose_accounts
from publishing.accounts.variants import Variant
from publishing.delivery.states import back_to_draft
from publishing.drafts import rights
from publishing.drafts.edit import retype
from publishing.drafts.pieces import pieces_in, texts_in
from publishing.drafts.rights import Right
from publishing.drafts.selection import find, locked
from publishing.imports.keys import own_key
from publishing.models import Draft
from publishing.reviews.reviewing import submit
from publishing.schedule.consent import give_consent
from publishing.schedule.scheduling import times_of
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
    selection = find(tenant.chat_id, draft_id, revision)
    draft, queued = selection.draft, (each for each in selection.deliveries if each.status == Draft.Status.SCHEDULED)
    times = {str(connection.pk): at.isoformat() for connection, at in times_of(selection, queued).items()}
    back = Change(key=draft.origin_key, at=min(times.values(), default=None), times=times)
    had = {connection.pk for connection in selection.connections}
    if "texts" in change:
        back["texts"] = texts_in(selection.pieces)
        retype(tenant.chat_id, draft_id, revision, texts=change["texts"])
    if "accounts" in change:
        back["accounts"] = sorted(had)
        revision = find(tenant.chat_id, draft_id).revision
        choose_accounts(tenant, draft_id, revision, connection_ids=change["accounts"])
    with locked(tenant.chat_id, draft_id) as selection:
        selection.require_changeable()
        selection.draft.origin_key = own_key(draft.pk, change["key"])
        timing = change if "at" in change else back
        if written := timing["at"]:
            at = datetime.fromisoformat(written)
            own = {int(pk): datetime.fromisoformat(each) for pk, each in timing.get("times", {}).items()}
            if "at" in change and min([at, *own.values()]) < timezone.now():
                raise InvalidInput("That time has passed.")
            if tenant.is_team:
                submit(selection, at)
            else:
                # Only a new time in the sheet reaches an account on which the user had not scheduled it.
                resting = had - own.keys() if "times" in timing else set()
                among = [each for each in selection.waiting if selection.account_of(each).pk not in resting]
                give_consent(tenant, selection, at, times=own, among=among)
                for delivery in selection.waiting:
                    if delivery not in among and delivery.status == Draft.Status.SCHEDULED:
                        back_to_draft(delivery)
        elif "at" in change:
            rights.require(Right.UNSCHEDULE, selection)
            for delivery in selection.unfinished:
                back_to_draft(delivery)
    return back


@transaction.atomic
def try_out(tenant: Tenant, draft_id: int, revision: int, change: Change) -> tuple[Draft, list[Variant]]:
    """The draft and what each account would get of it after the change, which is not kept."""
    amend(tenant, draft_id, revision, change)
    selection = find(tenant.chat_id, draft_id)
    draft, variants = selection.draft, selection.variants()
    # What is shown of it is read before the change is dropped.
    pieces_in(draft)
    transaction.set_rollback(True)
    return draft, variants
