"""Offering a user a few varied items to rate, which teaches more than a few of the best."""

from django.db.models import QuerySet

from tenants.context import Context
from twitter.digests.copies import by_article, fullest
from twitter.models import Feedback, Item, Taste
from twitter.ranking import taste

OFFERED = 10
_CHOSEN_FROM = 200
_SECONDS = 20
_RANKED = (Item.Status.PENDING, Item.Status.PICKED, Item.Status.ANNOUNCED, Item.Status.LOW)


def choose_items(context: Context) -> None:
    from twitter.ranking.builtin.finding import most_varied

    newest = _unrated(context.chat_id).order_by("-posted_at")[:_CHOSEN_FROM]
    items = [fullest(copies) for copies in by_article(newest).values()]
    with context.deadline.narrowed(_SECONDS):
        chosen = most_varied(context.tenant, items, context.deadline, count=OFFERED) if items else []
    Taste.objects.for_chat(context.chat_id).update_or_create(defaults={"to_rate": [item.pk for item in chosen]})


def items_left(chat_id: int) -> list[Item]:
    offered = taste.taste_of(chat_id).to_rate
    found = _unrated(chat_id).in_bulk(offered)
    return [found[pk] for pk in offered if pk in found]


def answer(item: Item, *, liked: bool | None) -> None:
    """None passes over it."""
    if liked is not None:
        taste.rate(item, liked=liked)
    left = [pk for pk in taste.taste_of(item.chat_id).to_rate if pk != item.pk]
    Taste.objects.for_chat(item.chat_id).update(to_rate=left)


def _unrated(chat_id: int) -> QuerySet[Item]:
    items = Item.objects.for_chat(chat_id).filter(status__in=_RANKED, source__is_paused=False, source__is_mine=False)
    rated = Feedback.objects.for_chat(chat_id).values("article")
    return items.exclude(title="", text="").exclude(article__in=rated).select_related("source")
