"""Holding the items that the user has not seen yet to their settings as they are now."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from tenants.models import Notice
from twitter.models import Digest, Tweet, TwitterAccount

Status = Tweet.Status

RECENT = timedelta(days=3)


def is_unwanted(item: Tweet) -> bool:
    return item.account.is_paused or (item.status == Status.PICKED and (item.score or 10) < item.account.threshold)


@transaction.atomic
def withdraw_unwanted(chat_id: int) -> None:
    """Take what is muted or now below its threshold out of every line, unsent digests included."""
    tweets = Tweet.objects.for_chat(chat_id)
    is_muted, is_low = Q(account__is_paused=True), Q(score__lt=F("account__threshold"))

    unsent = Digest.objects.for_chat(chat_id).filter(notice__status=Notice.Status.PENDING)
    recall(chat_id, tweets.filter(is_muted | is_low, digest__in=unsent))

    muted = tweets.filter(Tweet.UNFINISHED, is_muted)
    muted.filter(announced_at=None).update(status=Status.MUTED)
    muted.exclude(announced_at=None).update(status=Status.ANNOUNCED)
    tweets.filter(is_low, status=Status.PICKED).update(status=Status.LOW)
    tweets.filter(is_muted | is_low, wants_draft=True).update(wants_draft=False)


def apply_thresholds(chat_id: int) -> None:
    """Hold unseen items to thresholds that have changed. Those that come back get no automatic draft, which costs."""
    withdraw_unwanted(chat_id)
    missed = Tweet.objects.for_chat(chat_id).filter(status=Status.LOW, scored_at__gte=timezone.now() - RECENT)
    missed.filter(score__gte=F("account__threshold"), account__is_paused=False).update(status=Status.PICKED)


def unmute(account: TwitterAccount) -> None:
    """Put back in line the recent items that were waiting when this source was muted."""
    tweets = Tweet.objects.for_chat(account.chat_id)
    muted = tweets.filter(account=account, status=Status.MUTED, fetched_at__gte=timezone.now() - RECENT)
    muted.exclude(scored_at=None).update(status=Status.PICKED)
    # On X, it may have been in a thread that was still being put together.
    muted.exclude(x_id=None).exclude(last_part_at=None).update(status=Status.SETTLING)
    muted.exclude(parent_id=None).update(status=Status.UNLINKED)
    muted.update(status=Status.PENDING)
    apply_thresholds(account.chat_id)


def recall(chat_id: int, items: QuerySet[Tweet]) -> None:
    """Take items out of a digest that has not been sent, to wait for another."""
    if ids := list(items.values_list("pk", flat=True)):
        tweets = Tweet.objects.for_chat(chat_id)
        tweets.filter(same_story_as__in=ids).update(same_story_as=None)
        tweets.filter(pk__in=ids).update(status=Status.PICKED, digest=None, announced_at=None, same_story_as=None)
