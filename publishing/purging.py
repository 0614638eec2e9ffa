"""Forgetting the files, cards and quoted text of drafts that are long finished. The user's own words stay."""

from datetime import datetime

from django.db.models import Q

from publishing.models import Card, Draft, Media
from tenants.purging import delete_in_batches


def purge(expired: datetime) -> None:
    finished = Draft.unscoped.filter(status__in=Draft.FINISHED, created_at__lt=expired).exclude(deleted_at__gte=expired)
    finished.exclude(source_text="").update(source_text="")
    long_over = finished.filter(Q(published_at=None) | Q(published_at__lt=expired))
    delete_in_batches(
        Media.unscoped.filter(part__draft__in=long_over),
        Media.unscoped.filter(removed_from__in=long_over),
        Card.unscoped.filter(draft__in=long_over),
    )
