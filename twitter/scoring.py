"""Scoring every item that is waiting for it."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from tenants import precompiled
from tenants.budget import Allowance
from tenants.context import Context
from tenants.leases import Held
from tenants.outbox import watching_for_problems
from twitter import taste
from twitter.models import Tweet
from twitter.quotes import add_quoted_posts
from twitter.verdicts import Candidate, Verdict, judge

Status = Tweet.Status

# Bounds one cycle's memory; the rest wait for the next.
MAX_ITEMS = 2000
STALLED_AFTER = timedelta(hours=6)


def score_pending(context: Context, lease: Held, allowance: Allowance | None = None) -> int:
    """With no model, everything goes to the digest unscored. `allowance` pays for quoted posts on X."""
    items = {str(tweet.x_id or tweet.pk): tweet for tweet in _pending(context.chat_id)}
    if not items:
        return 0
    if not context.has_model:
        _leave_unscored(lease, context.chat_id, [tweet.pk for tweet in items.values()])
        return len(items)
    add_quoted_posts(context, list(items.values()), allowance or Allowance(context.tenant))
    candidates = [
        Candidate(post_id, tweet.whole_text, tweet.account.handle, tweet.account.description, tweet.whole_extras)
        for post_id, tweet in items.items()
    ]
    stories = _waiting_stories(context.chat_id)
    reader = taste.describe_reader(context.tenant)
    is_stalled = min(tweet.fetched_at for tweet in items.values()) < timezone.now() - STALLED_AFTER
    with watching_for_problems(context.chat_id, activity="scoring"):
        for verdicts in judge(context, candidates, reader=reader, stories=stories, is_stalled=is_stalled):
            with lease.guarding():
                for post_id, verdict in verdicts.items():
                    _record(context.chat_id, items[post_id].pk, timezone.now(), **_outcome(items[post_id], verdict))
    return len(items)


def rescore(items: QuerySet[Tweet]) -> int:
    """Score these again in the next cycle. One that was already announced is not announced again."""
    scored = items.filter(status__in=[Status.LOW, Status.PICKED, Status.ANNOUNCED], is_purged=False)
    return scored.update(status=Status.PENDING)


def _leave_unscored(lease: Held, chat_id: int, ids: list[int]) -> None:
    items = Tweet.objects.for_chat(chat_id).filter(pk__in=ids)
    with lease.guarding():
        items.filter(announced_at=None).update(status=Status.PICKED, scored_at=timezone.now())
        items.exclude(announced_at=None).update(status=Status.ANNOUNCED)


@precompiled.select
def _pending(chat_id: int) -> QuerySet[Tweet]:
    pending = Tweet.objects.for_chat(chat_id).filter(status=Status.PENDING)
    return pending.select_related("account__overview").order_by("posted_at", "x_id", "pk")[:MAX_ITEMS]


@precompiled.select
def _waiting_stories(chat_id: int) -> QuerySet[Tweet, str]:
    picked = Tweet.objects.for_chat(chat_id).filter(status=Status.PICKED)
    return picked.exclude(story="").values_list("story", flat=True)


@precompiled.update
def _record(chat_id: int, tweet_id: int, now: datetime, **outcome: object) -> precompiled.Change:
    return Tweet.objects.for_chat(chat_id).filter(pk=tweet_id), {"scored_at": now, **outcome}


def _outcome(tweet: Tweet, verdict: Verdict | None) -> dict[str, object]:
    is_worthwhile = verdict is not None and verdict.score >= tweet.account.threshold
    if tweet.announced_at:
        status = Status.ANNOUNCED
    else:
        status = Status.PICKED if is_worthwhile or verdict is None else Status.LOW
    return {
        "status": status,
        "score": verdict.score if verdict else None,
        "reason": verdict.reason if verdict else "",
        "story": verdict.story if verdict else "",
        "wants_draft": is_worthwhile and tweet.account.auto_approve and not tweet.extras.get("unlisted"),
    }
