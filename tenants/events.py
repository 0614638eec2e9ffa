"""What other programs may want to hear of. The apps announce it, and know nothing of who listens."""

from django.db import models
from django.dispatch import Signal

happened = Signal()


class Event(models.TextChoices):
    PUBLISHED = "published"
    HELD = "held"
    DIGEST = "digest"


def announce(chat_id: int, event: Event, *subject_ids: int) -> None:
    """Announce drafts, holds or digests by id. Call this in the transaction that makes the change."""
    happened.send(Event, chat_id=chat_id, event=event, subject_ids=subject_ids)
