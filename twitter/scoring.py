"""Scoring every item that is waiting for it."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from tenants.context import Context
from tenants.leases import Held
from tenants.outbox import watching_for_problems
from twitter import taste
from twitter.models import AccountOverview, Tweet
from twitter.verdicts import Candidate, Verdict, judge

Status = Tweet.Status

# Bounds one cycle's memory; the rest wait for the next.
MAX_ITEMS = 2000
STALLED_AFTER = timedelta(hours=6)
_COLUMNS = (
    *("x_id", "text", "last_part_at", "fetched_at", "announced_at"),
    *(f"account__{name}" for name in ("handle", "bio", "threshold", "auto_approve")),
    *(f"account__overview__{name}" for name in AccountOverview.FIELDS),
)


def score_pending(context: Context, lease: Held) -> int:
    tweets = Tweet.objects.for_chat(context.chat_id)
    pending = tweets.filter(status=Status.PENDING).select_related("account__overview").only(*_COLUMNS)
    items = {str(tweet.x_id): tweet for tweet in pending.order_by("first_id")[:MAX_ITEMS]}
    if not items:
        return 0
    candidates = [
        Candidate(post_id, tweet.whole_text, tweet.account.handle, tweet.account.description)
        for post_id, tweet in items.items()
    ]
    stories = tweets.filter(status=Status.PICKED).exclude(story="").values_list("story", flat=True)
    reader = taste.describe_reader(context.tenant)
    is_stalled = min(tweet.fetched_at for tweet in items.values()) < timezone.now() - STALLED_AFTER
    with watching_for_problems(context.chat_id, activity="scoring"):
        for verdicts in judge(context, candidates, reader=reader, stories=list(stories), is_stalled=is_stalled):
            with lease.guarding():
                for post_id, verdict in verdicts.items():
                    tweets.filter(pk=items[post_id].pk).update(**_outcome(items[post_id], verdict))
    return len(items)


def rescore(items: QuerySet[Tweet]) -> int:
    """Score these again in the next cycle. One that was already announced is not announced again."""
    scored = items.filter(status__in=[Status.LOW, Status.PICKED, Status.ANNOUNCED], is_purged=False)
    return scored.update(status=Status.PENDING)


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
        "scored_at": timezone.now(),
        "wants_draft": is_worthwhile and tweet.account.auto_approve,
    }
