"""Scoring every item that is waiting for it."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from tenants.budget import REACHED, Allowance, OverBudget, has_priced_model, warn_if_near_limit
from tenants.clients.errors import ServiceError
from tenants.context import Context
from tenants.leases import Held
from tenants.models import Stall
from tenants.outbox import open_problems, report_if_lasting, report_problem
from twitter import taste
from twitter.models import Tweet, TwitterAccount
from twitter.quotes import add_quoted_posts
from twitter.verdicts import MAX_REASON, Candidate, Unscored, Verdict, judge
from twitter.waiting import is_unwanted, withdraw_unwanted

Status = Tweet.Status

# Bounds one cycle's memory; the rest wait for the next.
MAX_ITEMS = 2000
STALLED_AFTER = timedelta(hours=6)
_STOP_READING_AFTER = timedelta(hours=1)
_OVER_BUDGET = "Not scored: this month’s budget is used up."
_RESTORED = "Not scored: I pay for no scoring until you /resume."


def score_pending(context: Context, lease: Held, allowance: Allowance | None = None) -> int:
    """With no model, everything goes to the digest unscored. `allowance` pays for quoted posts on X."""
    pending = _pending(context.chat_id, has_model=context.has_model)
    if any(map(is_unwanted, pending)):
        withdraw_unwanted(context.chat_id)
    wanted = [tweet for tweet in pending if not is_unwanted(tweet)]
    if own := [tweet for tweet in wanted if tweet.account.is_mine]:
        _set_aside_as_own(lease, context.chat_id, own)
    items = {str(tweet.x_id or tweet.pk): tweet for tweet in wanted if not tweet.account.is_mine}
    if not items:
        return 0
    if not context.has_model:
        _leave_unscored(lease, context.chat_id, [tweet.pk for tweet in items.values()])
        return len(items)
    allowance = allowance or Allowance(context.tenant)
    if not allowance.is_spent:
        context.clear_problems(activity=REACHED)
    add_quoted_posts(context, list(items.values()), allowance)
    try:
        _score(context, lease, items)
        context.clear_problems(activity="scoring")
    except ServiceError as error:
        report_if_lasting(context.chat_id, error, activity="scoring")
        raise
    except OverBudget:
        reason = _RESTORED if context.tenant.restored_at else _OVER_BUDGET
        _leave_unscored(lease, context.chat_id, [tweet.pk for tweet in items.values()], reason=reason)
        if not context.tenant.restored_at:
            report_problem(context.chat_id, REACHED, activity=REACHED)
    # For those who read X, polling gives the warning.
    if not any(tweet.x_id for tweet in pending) and has_priced_model(context.tenant):
        warn_if_near_limit(context.tenant)
    return len(items)


def is_scoring_stuck(chat_id: int) -> bool:
    """Whether items wait on a model that needs the user, or that has scored nothing for an hour."""
    has_problem = any(problem.activity == "scoring" for problem in open_problems(chat_id))
    since = timezone.now() - _STOP_READING_AFTER
    is_stuck = has_problem or Stall.objects.for_chat(chat_id).filter(kind=Stall.Kind.SCORING, since__lte=since).exists()
    return is_stuck and Tweet.objects.for_chat(chat_id).filter(status=Status.PENDING).exists()


def rescore(items: QuerySet[Tweet]) -> int:
    """Score these again in the next cycle. One that was already announced is not announced again."""
    scored = items.filter(status__in=[Status.LOW, Status.PICKED, Status.ANNOUNCED], is_purged=False)
    return scored.update(status=Status.PENDING)


def _score(context: Context, lease: Held, items: dict[str, Tweet]) -> None:
    chat_id = context.chat_id
    candidates = [
        Candidate(
            post_id,
            tweet.whole_text,
            tweet.account.handle,
            tweet.account.description,
            tweet.whole_extras,
            is_suspect=tweet.is_suspect,
        )
        for post_id, tweet in items.items()
    ]
    withdrawn: set[str] = set()

    def suspect(post_ids: Collection[str]) -> None:
        Tweet.objects.for_chat(chat_id).filter(pk__in=[items[each].pk for each in post_ids]).update(is_suspect=True)

    for verdicts in judge(
        context,
        candidates,
        reader=taste.describe_reader(context.tenant),
        stories=_waiting_stories(chat_id),
        is_stalled=min(tweet.fetched_at for tweet in items.values()) < timezone.now() - STALLED_AFTER,
        withdrawn=withdrawn,
        on_suspects=suspect,
    ):
        with lease.guarding():
            # The user may have changed their mind while the model was thinking.
            watched = TwitterAccount.objects.for_chat(chat_id).filter(is_paused=False)
            thresholds = dict(watched.values_list("pk", "threshold"))
            withdrawn |= {post_id for post_id, tweet in items.items() if tweet.account_id not in thresholds}
            for post_id in verdicts.keys() - withdrawn:
                tweet = items[post_id]
                outcome = _outcome(tweet, verdicts[post_id], threshold=thresholds[tweet.account_id])
                # One that was already waiting for a digest keeps its place in it.
                scored_at = tweet.scored_at if tweet.status == Status.PICKED else timezone.now()
                Tweet.objects.for_chat(chat_id).filter(pk=tweet.pk).update(scored_at=scored_at, **outcome)
        if any(isinstance(verdict, Verdict) for verdict in verdicts.values()):
            context.clear_problems(activity="scoring")


def _set_aside_as_own(lease: Held, chat_id: int, own: list[Tweet]) -> None:
    """Articles and releases wait to be announced. The user's posts are out already, and only show their voice."""
    items = Tweet.objects.for_chat(chat_id).filter(pk__in=[tweet.pk for tweet in own], status=Status.PENDING)
    news = [tweet.pk for tweet in own if not tweet.account.is_person]
    with lease.guarding():
        items.exclude(announced_at=None).update(status=Status.ANNOUNCED)
        items.filter(pk__in=news).update(wants_draft=True)
        items.update(status=Status.OWN, scored_at=timezone.now())


def _leave_unscored(lease: Held, chat_id: int, ids: list[int], *, reason: str = "") -> None:
    items = Tweet.objects.for_chat(chat_id).filter(pk__in=ids, status=Status.PENDING)
    with lease.guarding():
        items.filter(score=None).update(reason=reason)
        items.filter(announced_at=None).update(status=Status.PICKED, scored_at=timezone.now())
        items.exclude(announced_at=None).update(status=Status.ANNOUNCED)


def _pending(chat_id: int, *, has_model: bool) -> list[Tweet]:
    """Those that wait for a digest unscored, for want of a model or of budget, get their turn once there is one."""
    never_asked = Q(status=Status.PICKED, score=None, reason__in=["", _OVER_BUDGET, _RESTORED], is_purged=False)
    pending = Tweet.objects.for_chat(chat_id).filter(Q(status=Status.PENDING) | (never_asked if has_model else Q()))
    return list(pending.select_related("account__overview").order_by("posted_at", "x_id", "pk")[:MAX_ITEMS])


def _waiting_stories(chat_id: int) -> list[str]:
    picked = Tweet.objects.for_chat(chat_id).filter(status=Status.PICKED)
    return list(picked.exclude(story="").values_list("story", flat=True))


def _outcome(tweet: Tweet, answer: Verdict | Unscored, *, threshold: int) -> dict[str, object]:
    verdict = answer if isinstance(answer, Verdict) else None
    is_worthwhile = verdict is not None and verdict.score >= threshold
    if tweet.announced_at:
        status = Status.ANNOUNCED
    else:
        status = Status.PICKED if is_worthwhile or verdict is None else Status.LOW
    return {
        "status": status,
        "is_suspect": False,
        "score": verdict.score if verdict else None,
        "reason": answer.reason if isinstance(answer, Verdict) else f"Not scored: {answer.why}"[:MAX_REASON],
        "story": verdict.story if verdict else "",
        "wants_draft": is_worthwhile and tweet.account.auto_approve and not tweet.extras.get("unlisted"),
    }
