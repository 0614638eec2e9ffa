"""Asking for the cards of a draft or a video to be brought up to date."""

from publishing.models import Card
from tenants.models import Notice
from tenants.outbox import notify

CARD_UPDATE = "card_update"


def outdate_cards(chat_id: int, **which: object) -> None:
    """Have the cards that match `which` looked at again. One that is still true is left alone."""
    waiting = Notice.objects.for_chat(chat_id).filter(kind=CARD_UPDATE, status=Notice.Status.PENDING, tries=0)
    for card_id in Card.objects.for_chat(chat_id).filter(**which).order_by("-message_id").values_list("pk", flat=True):
        if not waiting.filter(data__card_id=card_id).exists():
            notify(chat_id, CARD_UPDATE, card_id=card_id)
