"""Scoring every item that is waiting for it."""

from collections.abc import Collection, Mapping
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from tenants.billing.budget import REACHED, Allowance, OverBudget, has_priced_model, warn_if_near_limit
from tenants.clients.errors import ServiceError
from tenants.context import Context
from tenants.models import Stall
from tenants.outbox import open_problems, report_if_lasting, report_problem
from tenants.runtime.leases import Held
from twitter.digests.copies import by_article, fullest, other_copies, told_among
from twitter.digests.waiting import is_unwanted, withdraw_unwanted
from twitter.models import Item, Source
from twitter.ranking import taste
from twitter.ranking.verdicts import MAX_REASON, Candidate, Unscored, Verdict, judge
from twitter.sources.x.quotes import add_quoted_posts

Status = Item.Status

# Bounds one cycle's memory; the rest wait for the next.
MAX_ITEMS = 2000
STALLED_AFTER = timedelta(hours=6)
_STOP_READING_AFTER = timedelta(hours=1)
_OVER_BUDGET = "Not scored: this month’s budget is used up."
_RESTORED = "Not scored: I pay for no scoring until you /resume."
_HAD = Unscored("you have it from another source.")


def score_pending(context: Context, lease: Held, allowance: Allowance) -> int:
    """With no model, everything goes to the digest unscored. `allowance` pays for quoted posts on X."""
    pending = _pending(context.chat_id, has_model=context.has_model)
    if any(map(is_unwanted, pending)):
        withdraw_unwanted(context.chat_id)
    wanted = [item for item in pending if not is_unwanted(item)]
    if own := [item for item in wanted if item.source.is_mine]:
        _set_aside_as_own(lease, context.chat_id, own)
    to_score = [item for item in wanted if not item.source.is_mine]
    if not to_score:
        return 0
    if not context.has_model:
        _leave_unscored(lease, context.chat_id, to_score)
        return len(to_score)
    if not allowance.is_spent:
        context.clear_problems(activity=REACHED)
    add_quoted_posts(context, to_score, allowance)
    try:
        _score(context, lease, to_score)
        context.clear_problems(activity="scoring")
    except ServiceError as error:
        report_if_lasting(context.chat_id, error, activity="scoring")
        raise
    except OverBudget:
        reason = _RESTORED if context.tenant.restored_at else _OVER_BUDGET
        _leave_unscored(lease, context.chat_id, to_score, reason=reason)
        if not context.tenant.restored_at:
            report_problem(context.chat_id, REACHED, activity=REACHED)
    # For those who read X, polling gives the warning.
    if not any(item.version for item in pending) and has_priced_model(context.tenant):
        warn_if_near_limit(context.tenant)
    return len(to_score)


def is_scoring_stuck(chat_id: int) -> bool:
    """Whether items wait on a model that needs the user, or that has scored nothing for an hour."""
    has_problem = any(problem.activity == "scoring" for problem in open_problems(chat_id))
    since = timezone.now() - _STOP_READING_AFTER
    is_stuck = has_problem or Stall.objects.for_chat(chat_id).filter(kind=Stall.Kind.SCORING, since__lte=since).exists()
    return is_stuck and Item.objects.for_chat(chat_id).filter(status=Status.PENDING).exists()


def rescore(items: QuerySet[Item]) -> int:
    """Score these again in the next cycle. One that was already announced is not announced again."""
    scored = items.filter(status__in=[Status.LOW, Status.PICKED, Status.ANNOUNCED], is_purged=False)
    return scored.update(status=Status.PENDING)


def _score(context: Context, lease: Held, items: list[Item]) -> None:
    """The model sees each article once, in its fullest copy."""
    chat_id = context.chat_id
    articles = {_id_of(fullest(copies)): copies for copies in _not_yet_judged(chat_id, lease, items)}
    if not articles:
        return
    waiting = Item.objects.for_chat(chat_id).filter(status=Status.PICKED).exclude(story="")
    withdrawn: set[str] = set()

    def suspect(post_ids: Collection[str]) -> None:
        ids = [copy.pk for post_id in post_ids for copy in articles[post_id]]
        Item.objects.for_chat(chat_id).filter(pk__in=ids).update(is_suspect=True)

    for verdicts in judge(
        context,
        [_candidate(fullest(copies)) for copies in articles.values()],
        reader=taste.describe_reader(context.tenant),
        stories=list(waiting.values_list("story", flat=True)),
        is_stalled=min(item.fetched_at for item in items) < timezone.now() - STALLED_AFTER,
        withdrawn=withdrawn,
        on_suspects=suspect,
    ):
        watched = _record(lease, chat_id, {copy: verdicts[each] for each in verdicts for copy in articles[each]})
        withdrawn |= {each for each, copies in articles.items() if watched.isdisjoint(c.source_id for c in copies)}
        if any(verdicts.values()):
            context.clear_problems(activity="scoring")


def _not_yet_judged(chat_id: int, lease: Held, items: list[Item]) -> list[list[Item]]:
    """A new copy takes the verdict that its article has, and needs none if the user has had it without one."""
    others = other_copies(chat_id, items)
    known: dict[Item, Verdict | Unscored] = {}
    left = []
    for article, copies in by_article(items).items():
        scored = next((other for other in others.get(article, ()) if other.score), None)
        if any(copy.score for copy in copies) or not (scored or told_among(others.get(article, ()))):
            left.append(copies)
        else:
            known |= dict.fromkeys(copies, Verdict.model_validate(scored, from_attributes=True) if scored else _HAD)
    if known:
        _record(lease, chat_id, known)
    return left


def _record(lease: Held, chat_id: int, verdicts: Mapping[Item, Verdict | Unscored]) -> set[int]:
    """Hold each to its own source's settings. Returns the sources that the user has not muted meanwhile."""
    with lease.guarding():
        thresholds = dict(Source.objects.for_chat(chat_id).filter(is_paused=False).values_list("pk", "threshold"))
        for item, verdict in verdicts.items():
            if item.source_id in thresholds:
                outcome = _outcome(item, verdict, threshold=thresholds[item.source_id])
                # One that was already waiting for a digest keeps its place in it.
                scored_at = item.scored_at if item.status == Status.PICKED else timezone.now()
                Item.objects.for_chat(chat_id).filter(pk=item.pk).update(scored_at=scored_at, **outcome)
    return set(thresholds)


def _id_of(item: Item) -> str:
    return item.version or str(item.pk)


def _candidate(item: Item) -> Candidate:
    author = item.source
    return Candidate(
        _id_of(item), item.whole_text, author.handle, author.description, item.whole_extras, is_suspect=item.is_suspect
    )


def _set_aside_as_own(lease: Held, chat_id: int, own: list[Item]) -> None:
    """Articles and releases wait to be announced. The user's posts are out already, and only show their voice."""
    items = Item.objects.for_chat(chat_id).filter(pk__in=[item.pk for item in own], status=Status.PENDING)
    news = [item.pk for item in own if not item.source.is_person]
    with lease.guarding():
        items.exclude(announced_at=None).update(status=Status.ANNOUNCED)
        items.filter(pk__in=news).update(wants_draft=True)
        items.update(status=Status.OWN, scored_at=timezone.now())


def _leave_unscored(lease: Held, chat_id: int, unscored: list[Item], *, reason: str = "") -> None:
    items = Item.objects.for_chat(chat_id).filter(pk__in=[item.pk for item in unscored], status=Status.PENDING)
    with lease.guarding():
        items.filter(score=None).update(reason=reason)
        items.filter(announced_at=None).update(status=Status.PICKED, scored_at=timezone.now())
        items.exclude(announced_at=None).update(status=Status.ANNOUNCED)


def _pending(chat_id: int, *, has_model: bool) -> list[Item]:
    """Those that wait for a digest unscored, for want of a model or of budget, get their turn once there is one."""
    never_asked = Q(status=Status.PICKED, score=None, reason__in=["", _OVER_BUDGET, _RESTORED], is_purged=False)
    pending = Item.objects.for_chat(chat_id).filter(Q(status=Status.PENDING) | (never_asked if has_model else Q()))
    return list(pending.select_related("source__overview").order_by("posted_at", "version", "pk")[:MAX_ITEMS])


def _outcome(item: Item, answer: Verdict | Unscored, *, threshold: int) -> dict[str, object]:
    verdict = answer if isinstance(answer, Verdict) else None
    is_worthwhile = verdict is not None and verdict.score >= threshold
    if item.announced_at:
        status = Status.ANNOUNCED
    else:
        status = Status.PICKED if is_worthwhile or verdict is None else Status.LOW
    return {
        "status": status,
        "is_suspect": False,
        "score": verdict.score if verdict else None,
        "reason": answer.reason if isinstance(answer, Verdict) else f"Not scored: {answer.why}"[:MAX_REASON],
        "story": verdict.story if verdict else "",
        "wants_draft": is_worthwhile and item.source.auto_approve and not item.extras.get("unlisted"),
    }
