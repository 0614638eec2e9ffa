"""Forgetting old mentions, and the files, cards and quoted text of finished drafts. The user's own words stay."""

from datetime import datetime

from django.db.models import Exists, OuterRef

from publishing.models import Card, Delivery, Draft, Media, Mention, with_status
from tenants.purging import delete_in_batches


def purge(expired: datetime) -> None:
    is_unfinished = with_status(Delivery.unscoped.all(), *Draft.UNFINISHED)
    # The id stays, so that a mention that is listed again is not news.
    told = Mention.unscoped.filter(received_at__lt=expired).exclude(author="").exclude(group=None)
    # An answer that has yet to go out finds its post by the mention.
    waiting = Draft.unscoped.filter(is_unfinished).exclude(reply_url="")
    told = told.exclude(Exists(waiting.filter(chat=OuterRef("chat"), reply_url=OuterRef("url"))))
    told.update(author="", text="", url="", extras={}, author_id="")
    finished = Draft.unscoped.filter(~is_unfinished, created_at__lt=expired).exclude(deleted_at__gte=expired)
    finished.exclude(source_text="").update(source_text="")
    long_over = finished.exclude(deliveries__published_at__gte=expired)
    delete_in_batches(
        Media.unscoped.filter(part__draft__in=long_over),
        Media.unscoped.filter(part__delivery__draft__in=long_over),
        Media.unscoped.filter(removed_from__in=long_over),
        Card.unscoped.filter(draft__in=long_over),
    )
