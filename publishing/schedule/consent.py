"""Consent: the one way in which a delivery enters the queue."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from django.utils import timezone

from publishing.accounts.variants import Variant
from publishing.delivery.states import accept_changed_source, leave_queue, open_attempt, switch_off
from publishing.delivery.stoppages import allow_a_try
from publishing.drafts import rights
from publishing.drafts.checks import check_variants
from publishing.drafts.pieces import freeze
from publishing.drafts.rights import Right
from publishing.drafts.selection import Selection
from publishing.models import Delivery, Draft
from publishing.reviews.records import note_approval
from publishing.schedule.pricing import require_affordable
from tenants.actors import current_actor
from tenants.errors import Forbidden, InvalidInput
from tenants.models import Tenant

NO_ACCOUNT = "X is not connected, and nor is any other account. Connect one in /settings."
UPLOAD_AHEAD = timedelta(minutes=15)


def give_consent(
    tenant: Tenant,
    selection: Selection,
    at: datetime,
    *,
    times: Mapping[int, datetime] | None = None,
    among: Sequence[Delivery] | None = None,
) -> None:
    """The actor has seen this revision, and wants it on the accounts that it showed, or those `among` them.

    Each goes at `at`, unless its connection has a time of its own in `times`. The selection must be locked.
    """
    rights.require(Right.CONSENT, selection)
    if not selection.deliveries:
        raise InvalidInput("Choose an account for it first." if selection.accounts.connected else NO_ACCOUNT)
    variants = selection.variants([each for each in selection.waiting if among is None or each in among])
    if not variants:
        raise InvalidInput("It has no account left to go to.")
    check_variants(variants)
    for delivery in selection.unfinished:
        # It was left out of what the user saw, and would keep the draft from ever being finished.
        if not delivery.is_frozen and not selection.account_of(delivery).is_connected:
            switch_off(delivery)
    selection.draft.is_approved = False
    for variant in variants:
        _schedule(tenant, variant, (times or {}).get(variant.connection.pk, at))
    if selection.draft.chat.is_team:
        note_approval(selection, variants)


def move_consent(
    tenant: Tenant, selection: Selection, at: datetime, *, times: Mapping[int, datetime] | None = None
) -> None:
    """Give a scheduled post another time. Whoever moves it has not read it, so it keeps the approver who has."""
    rights.require(Right.CONSENT, selection)
    check_variants(variants := selection.variants(selection.waiting))
    for variant in variants:
        delivery = variant.delivery
        given_by = delivery.consent_by, delivery.approver
        _schedule(tenant, variant, (times or {}).get(variant.connection.pk, at))
        delivery.consent_by, delivery.approver = given_by


def consent_to_new(tenant: Tenant, variant: Variant, at: datetime) -> None:
    """For a person's draft that is yet to be saved, among thousands. A team's are approved one by one."""
    if tenant.is_team:
        raise Forbidden(rights.NEEDS_APPROVER)
    _record(variant, at)


def _record(variant: Variant, at: datetime) -> None:
    """Fill in a delivery that is out of the queue. Its options are written down, so no new default reaches them."""
    delivery, actor = variant.delivery, current_actor()
    delivery.consent_by, delivery.approver = actor.title, actor.member
    delivery.status, delivery.consent_revision, delivery.is_frozen = Draft.Status.SCHEDULED, delivery.revision, True
    delivery.connection, delivery.quote, delivery.options = variant.connection, variant.quote, variant.options
    delivery.price, delivery.scheduled_at, delivery.due_at = variant.reserve, at, at


def _schedule(tenant: Tenant, variant: Variant, at: datetime) -> None:
    delivery = variant.delivery
    # What may be half out can always be finished.
    if tenant.operators_cap is not None and not delivery.live_parts and not open_attempt(delivery):
        require_affordable(tenant, [(at, variant.reserve)], replacing=delivery)
    accept_changed_source(delivery)
    leave_queue(delivery, Draft.Status.SCHEDULED)
    if not delivery.is_frozen:
        freeze(delivery, variant.pieces)
    delivery.revision += 1
    _record(variant, at)
    if at <= timezone.now():
        delivery.waiting_since = at
        allow_a_try(delivery.chat_id, connection_id=delivery.connection_id)
    elif any(piece.media for piece in variant.pieces):
        delivery.upload_at = at - UPLOAD_AHEAD
    # Now, so that the cap counts it for the next account.
    delivery.save()
