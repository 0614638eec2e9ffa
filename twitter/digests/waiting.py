"""Holding the items that the user has not seen yet to their settings as they are now."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from tenants.models import Notice
from twitter.models import Digest, Item, Source

Status = Item.Status

RECENT = timedelta(days=3)


def is_unwanted(item: Item) -> bool:
    is_low = (item.score or 10) < item.source.threshold and not (item.skips_threshold or item.phrase)
    return item.source.is_paused or (item.status == Status.PICKED and is_low)


@transaction.atomic
def withdraw_unwanted(chat_id: int) -> None:
    """Take what is muted or now below its threshold out of every line, unsent digests included."""
    items = Item.objects.for_chat(chat_id)
    is_muted, is_low = Q(source__is_paused=True), Q(score__lt=F("source__threshold"), skips_threshold=False, phrase="")

    unsent = Digest.objects.for_chat(chat_id).filter(notice__status=Notice.Status.PENDING)
    recall(chat_id, items.filter(is_muted | is_low, digest__in=unsent))

    muted = items.filter(Item.UNFINISHED, is_muted)
    muted.filter(announced_at=None).update(status=Status.MUTED)
    muted.exclude(announced_at=None).update(status=Status.ANNOUNCED)
    items.filter(is_low, status=Status.PICKED).update(status=Status.LOW)
    items.filter(is_muted | is_low, wants_draft=True).update(wants_draft=False)


def apply_thresholds(chat_id: int) -> None:
    """Hold unseen items to thresholds that have changed. Those that come back get no automatic draft, which costs."""
    withdraw_unwanted(chat_id)
    missed = Item.objects.for_chat(chat_id).filter(status=Status.LOW, scored_at__gte=timezone.now() - RECENT)
    missed.filter(score__gte=F("source__threshold"), source__is_paused=False).update(status=Status.PICKED)


def unmute(source: Source) -> None:
    """Put back in line the recent items that were waiting when this source was muted."""
    items = Item.objects.for_chat(source.chat_id)
    muted = items.filter(source=source, status=Status.MUTED, fetched_at__gte=timezone.now() - RECENT)
    muted.exclude(scored_at=None).update(status=Status.PICKED)
    # It may have been in a thread that was still being put together.
    muted.exclude(conversation="").exclude(last_part_at=None).update(status=Status.SETTLING)
    muted.exclude(parent="").update(status=Status.UNLINKED)
    muted.update(status=Status.PENDING)
    apply_thresholds(source.chat_id)


def recall(chat_id: int, unsent: QuerySet[Item]) -> None:
    """Take items out of a digest that has not been sent, to wait for another."""
    if ids := list(unsent.values_list("pk", flat=True)):
        items = Item.objects.for_chat(chat_id)
        items.filter(same_story_as__in=ids, status=Status.REPEAT).update(status=Status.PICKED)
        items.filter(same_story_as__in=ids).update(same_story_as=None)
        items.filter(pk__in=ids).update(status=Status.PICKED, digest=None, announced_at=None, same_story_as=None)
