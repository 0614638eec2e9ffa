"""Marking a delivery as published, and telling the user how a draft has ended."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from publishing.delivery import states, stoppages
from publishing.delivery.claims import Claim
from publishing.drafts.cards import outdate_cards
from publishing.drafts.selection import lock_draft
from publishing.models import Card, Delivery, Draft
from publishing.results.measuring import FIRST_AFTER as MEASURE_AFTER
from tenants import problems
from tenants.models import Notice
from tenants.outbox import notify

_CHANGED = ("status", "published_at", "measure_at", *states.OUT_OF_QUEUE)


def finish(claim: Claim, delivery: Delivery) -> None:
    """The delivery is as it was read under this claim. If the claim has been lost since, nothing is kept."""
    if delivery.connection.stopped_at:
        stoppages.restart_queue(delivery.connection)
    with transaction.atomic():
        # Or two of its accounts that finish together would each send a receipt.
        lock_draft(claim.chat_id, delivery.draft_id)
        problems.clear_problems(claim.chat_id, activity=delivery.connection.activity)
        states.leave_queue(delivery, Draft.Status.PUBLISHED)
        delivery.published_at = timezone.now()
        delivery.measure_at = delivery.published_at + MEASURE_AFTER
        claim.update(**{name: getattr(delivery, name) for name in _CHANGED})
        tell_outcome(delivery)
        outdate_cards(claim.chat_id, draft=delivery.draft_id)


def tell_outcome(delivery: Delivery) -> None:
    """Send a receipt or a question. A post has one receipt, which later good news only brings up to date."""
    chosen = Delivery.objects.for_chat(delivery.chat_id).filter(draft=delivery.draft_id, is_chosen=True)
    if others := [published_at for pk, published_at in chosen.values_list("pk", "published_at") if pk != delivery.pk]:
        pending = Q(kind="outcome", data__draft_id=delivery.draft_id, status=Notice.Status.PENDING)
        coming = Notice.objects.for_chat(delivery.chat_id).filter(pending)
        if delivery.status == Draft.Status.PUBLISHED and any(others):
            # A receipt of several messages cannot be brought up to date, so the last account sends another.
            editable = Card.objects.for_chat(delivery.chat_id).filter(draft=delivery.draft_id, is_whole=True)
            if not all(others) or coming.exists() or editable.exists():
                return
        elif coming.filter(tries=0).exists():
            return
    notify(delivery.chat_id, "outcome", draft_id=delivery.draft_id)
