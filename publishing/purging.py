"""Forgetting old mentions, and the files, cards and quoted text of finished drafts. The user's own words stay."""

from datetime import datetime

from django.db.models import Exists, OuterRef, Q

from publishing.models import Card, Draft, Media, Mention
from tenants.purging import delete_in_batches


def purge(expired: datetime) -> None:
    # The id stays, so that a mention that is listed again is not news.
    told = Mention.unscoped.filter(received_at__lt=expired).exclude(author="").exclude(group=None)
    # An answer that has yet to go out finds its post by the mention.
    waiting = Draft.unscoped.exclude(status__in=Draft.FINISHED).exclude(reply_url="")
    told = told.exclude(Exists(waiting.filter(chat=OuterRef("chat"), reply_url=OuterRef("url"))))
    told.update(author="", text="", url="", extras={}, x_author_id=None)
    finished = Draft.unscoped.filter(status__in=Draft.FINISHED, created_at__lt=expired).exclude(deleted_at__gte=expired)
    finished.exclude(source_text="").update(source_text="")
    long_over = finished.filter(Q(published_at=None) | Q(published_at__lt=expired))
    delete_in_batches(
        Media.unscoped.filter(part__draft__in=long_over),
        Media.unscoped.filter(removed_from__in=long_over),
        Card.unscoped.filter(draft__in=long_over),
    )
