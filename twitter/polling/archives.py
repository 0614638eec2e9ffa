"""Old items that a feed lists all at once would flood a digest, so they wait until the user asks for them."""

from collections.abc import Sequence

from django.db import transaction

from tenants.errors import InvalidInput
from tenants.outbox import notify
from twitter.models import PublicEntry, Source
from twitter.polling.storing import store_entries
from twitter.sources.base import Entry


def tell_of(source: Source, archive: Sequence[Entry]) -> None:
    if archive:
        notify(source.chat_id, "archive_listed", source_id=source.pk, count=len(archive))


@transaction.atomic
def take(source: Source) -> int:
    """Store them for the next digest. Returns how many it did not have."""
    if source.is_paused:
        raise InvalidInput("That source is paused.")
    rows = PublicEntry.objects.filter(feed=source.feed_id, found_at__gte=source.watch_from, content__is_archive=True)
    contents = rows.order_by("number").values_list("content", flat=True)
    return store_entries(source, [Entry.model_validate(content) for content in contents])
