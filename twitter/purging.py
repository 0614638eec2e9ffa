"""Forgetting what others posted. Text goes unless it is saved, and ids stay, so that nothing is announced twice."""

from datetime import datetime

from django.db.models import F, Q

from tenants.models import Notice
from tenants.purging import batches_of, delete_in_batches
from twitter.models import Digest, Embedding, Item, Offer, PublicEmbedding, PublicEntry, PublicPage
from twitter.polling.readers import BILLED
from twitter.polling.shared_feeds import forget_unwatched

_TEXTS = ("title", "text", "page_text", "page_picture", "page_error", "summary")


def purge(expired: datetime) -> None:
    old_items = Item.unscoped.filter(is_purged=False, fetched_at__lt=expired)
    # What could not be scored in all that time is still shown, as a link.
    old_items.filter(Item.UNFINISHED, announced_at=None).update(status=Item.Status.PICKED, scored_at=F("fetched_at"))
    # X's terms do not allow keeping a post's text.
    is_kept = (Q(saved_at__isnull=False) | Q(head__saved_at__isnull=False)) & ~Q(source__kind__in=BILLED)
    for batch in batches_of(old_items.exclude(is_kept)):
        batch.update(**dict.fromkeys(_TEXTS, ""), extras={}, is_purged=True, wants_draft=False)
    delete_in_batches(
        Digest.unscoped.filter(created_at__lt=expired).exclude(notice__status=Notice.Status.PENDING),
        Offer.unscoped.filter(created_at__lt=expired),
        PublicEmbedding.objects.filter(made_at__lt=expired),
        Embedding.unscoped.filter(made_at__lt=expired),
        PublicPage.objects.filter(tried_at__lt=expired),
        PublicEntry.objects.filter(found_at__lt=expired),
    )
    forget_unwatched()
