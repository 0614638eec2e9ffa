"""Items that the user keeps. The purge leaves them their text, except on X, whose terms allow only the link."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from tenants.errors import InvalidInput
from twitter.models import Feedback, Item
from twitter.ranking import taste

MAX_IN_ROUNDUP = 10


def saved_items(chat_id: int) -> QuerySet[Item]:
    """The latest first, and each article once."""
    return (
        Item.objects.for_chat(chat_id)
        .filter(saved_at__isnull=False)
        .select_related("source")
        .order_by("-saved_at", "-pk")
    )


def is_saved(item: Item) -> bool:
    return _saved_copies(item).exists()


@transaction.atomic
def save(item: Item) -> None:
    if not is_saved(item):
        Item.objects.for_chat(item.chat_id).filter(pk=item.pk).update(saved_at=timezone.now())
        taste.rate(item, liked=True, how=Feedback.Kind.SAVED)


@transaction.atomic
def unsave(item: Item) -> None:
    _saved_copies(item).update(saved_at=None, is_in_roundup=False)
    taste.withdraw(item, how=Feedback.Kind.SAVED)


def chosen_for_roundup(chat_id: int) -> QuerySet[Item]:
    return saved_items(chat_id).filter(is_in_roundup=True)


def choose_for_roundup(item: Item, *, is_chosen: bool) -> None:
    if is_chosen and chosen_for_roundup(item.chat_id).exclude(pk=item.pk).count() >= MAX_IN_ROUNDUP:
        raise InvalidInput(f"A roundup has up to {MAX_IN_ROUNDUP} items.")
    _saved_copies(item).update(is_in_roundup=is_chosen)


def _saved_copies(item: Item) -> QuerySet[Item]:
    return saved_items(item.chat_id).filter(article=item.article)
