"""Scoring every item that is waiting for it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, fields, replace
from datetime import timedelta
from typing import TYPE_CHECKING

from django.db.models import Q, QuerySet
from django.utils import timezone

from tenants.billing.budget import REACHED, Allowance, OverBudget, has_priced_model, warn_if_near_limit
from tenants.clients.errors import ServiceError
from tenants.clients.web.deadline import Deadline
from tenants.context import Context
from tenants.models import Problem, Tenant
from tenants.parsing.languages import name_of
from tenants.problems import report_if_lasting, report_problem
from tenants.runtime.leases import Held
from twitter.articles.promising import mere_headlines, read_promising
from twitter.digests.copies import by_article, fullest, other_copies, told_among
from twitter.digests.waiting import RECENT, withdraw_unwanted
from twitter.digests.word_rules import sift
from twitter.models import Feedback, Item, Source
from twitter.ranking import taste
from twitter.ranking.base import Candidate, Rank, Unscored
from twitter.ranking.verdicts import ModelRanker
from twitter.sources.text import MAX_TEXT
from twitter.sources.x.quotes import add_quoted_posts

if TYPE_CHECKING:
    from twitter.ranking.builtin.ranker import BuiltInRanker

Status = Item.Status
# Each article's copies, by the id under which its fullest is ranked.
Articles = dict[str, list[Item]]

# Bounds one cycle's memory; the rest wait for the next.
MAX_ITEMS = 2000
STALLED_AFTER = timedelta(hours=6)
NO_RANKING_MODEL = "ranking"
_STOP_READING_AFTER = timedelta(hours=1)
_OVER_BUDGET = "this month’s budget is used up."
_RESTORED = "I pay for no scoring until you /resume."
_HAD = Rank(None, 0.5, "Not scored: you have it from another source.")


def score_pending(context: Context, lease: Held, allowance: Allowance) -> int:
    """By the user's language model, or else by the built-in ranking. `allowance` pays for quoted posts on X."""
    if context.has_model:
        # What waits for a digest with a built-in rank gets the model's once it can be had.
        items = _waiting(context, lease, again=Q(status=Status.PICKED) & ~Q(ranked_on=""))
        if items:
            _score_with_model(context, lease, items, allowance)
        return len(items)
    ranker = built_in(context.tenant, context.deadline)
    if ranker.trouble:
        report_problem(context.chat_id, NO_RANKING_MODEL, activity=NO_RANKING_MODEL, message=ranker.trouble)
    elif ranker.has_taste:
        context.clear_problems(activity=NO_RANKING_MODEL)
    low = Q(status=Status.LOW, scored_at__gte=timezone.now() - RECENT) & ~Q(article__in=ranker.rated_articles)
    unseen = Q(status=Status.PICKED) | low
    items = _waiting(context, lease, again=unseen & ~Q(ranked_on__in=["", ranker.basis]))
    articles = _not_yet_judged(context.chat_id, lease, items)
    _look_behind_headlines(context, articles, ranker)
    for ranks in ranker.rank(_candidates(context.tenant, articles)):
        _record(lease, context.chat_id, {copy: ranks[each] for each in ranks for copy in articles[each]})
    return len(items)


def built_in(tenant: Tenant, deadline: Deadline, feedback: Sequence[Feedback] | None = None) -> "BuiltInRanker":
    """It has learned from all the user's ratings, unless given some."""
    from twitter.ranking.builtin.ranker import BuiltInRanker

    return BuiltInRanker(
        tenant, list(taste.newest_feedback(tenant.chat_id)) if feedback is None else feedback, deadline
    )


def is_scoring_stuck(chat_id: int) -> bool:
    """Whether items wait on a model that needs the user, or that has scored nothing for an hour."""
    has_stalled = Q(kind=Problem.Kind.STALL, reason="scoring", since__lte=timezone.now() - _STOP_READING_AFTER)
    is_stuck = Problem.objects.for_chat(chat_id).filter(Q(activity="scoring") | has_stalled).exists()
    return is_stuck and Item.objects.for_chat(chat_id).filter(status=Status.PENDING).exists()


def rescore(items: QuerySet[Item]) -> int:
    """Score these again in the next cycle. One that was already announced is not announced again."""
    scored = items.filter(status__in=[Status.LOW, Status.PICKED, Status.ANNOUNCED], is_purged=False)
    return scored.update(status=Status.PENDING)


def _waiting(context: Context, lease: Held, *, again: Q) -> list[Item]:
    """New items, and those to be ranked again. What is muted or the user's own is set aside."""
    rows = Item.objects.for_chat(context.chat_id).filter(
        Q(status=Status.PENDING) | (again & Q(is_purged=False, source__is_paused=False, source__is_mine=False))
    )
    # In that order of statuses, low items come last.
    items = list(rows.select_related("source__overview").order_by("-status", "posted_at", "version", "pk")[:MAX_ITEMS])
    if any(item.source.is_paused for item in items):
        withdraw_unwanted(context.chat_id)
    items = [item for item in items if not item.source.is_paused]
    if own := [item for item in items if item.source.is_mine]:
        _set_aside_as_own(lease, context.chat_id, own)
    return sift(context.chat_id, [item for item in items if not item.source.is_mine])


def _score_with_model(context: Context, lease: Held, items: list[Item], allowance: Allowance) -> None:
    if not allowance.is_spent:
        context.clear_problems(activity=REACHED)
    add_quoted_posts(context, items, allowance)
    left = _not_yet_judged(context.chat_id, lease, items)
    _look_behind_headlines(context, left)
    try:
        _ask_model(context, lease, left)
        context.clear_problems(activity="scoring")
    except ServiceError as error:
        report_if_lasting(context.chat_id, error, activity="scoring")
        overdue = {each: copies for each, copies in left.items() if _is_overdue(copies)}
        _stand_in(context, lease, overdue, dict.fromkeys(overdue, str(error)), is_final=False)
        raise
    except OverBudget:
        why = _RESTORED if context.tenant.restored_at else _OVER_BUDGET
        _stand_in(context, lease, left, dict.fromkeys(left, why), is_final=False)
        if not context.tenant.restored_at:
            report_problem(context.chat_id, REACHED, activity=REACHED)
    # For those who read X, polling gives the warning.
    if not any(item.version for item in items) and has_priced_model(context.tenant):
        warn_if_near_limit(context.tenant)


def _look_behind_headlines(context: Context, articles: Articles, ranker: "BuiltInRanker | None" = None) -> None:
    if thin := {str(item.pk): [item] for item in mere_headlines(context, map(fullest, articles.values()))}:
        batches = (ranker or built_in(context.tenant, context.deadline)).rank(_candidates(context.tenant, thin))
        read_promising(context, {thin[each][0]: rank.score for ranks in batches for each, rank in ranks.items()})


def _ask_model(context: Context, lease: Held, left: Articles) -> None:
    """Takes each article out of `left` as it is dealt with."""
    if not left:
        return
    chat_id = context.chat_id
    waiting = Item.objects.for_chat(chat_id).filter(status=Status.PICKED).exclude(story="")
    withdrawn: set[str] = set()

    def suspect(post_ids: Collection[str]) -> None:
        ids = [copy.pk for post_id in post_ids for copy in left[post_id]]
        Item.objects.for_chat(chat_id).filter(pk__in=ids).update(is_suspect=True)

    ranker = ModelRanker(
        context,
        reader=taste.describe_reader(context.tenant),
        stories=list(waiting.values_list("story", flat=True)),
        is_stalled=any(map(_is_overdue, left.values())),
        withdrawn=withdrawn,
        on_suspects=suspect,
    )
    for answers in ranker.rank(_candidates(context.tenant, left)):
        ranks = {copy: rank for each, rank in answers.items() if isinstance(rank, Rank) for copy in left.pop(each)}
        watched = _record(lease, chat_id, ranks)
        if refused := {each: answer.why for each, answer in answers.items() if isinstance(answer, Unscored)}:
            _stand_in(context, lease, {each: left.pop(each) for each in refused}, refused, is_final=True)
        withdrawn |= {each for each, copies in left.items() if watched.isdisjoint(copy.source_id for copy in copies)}
        if answers:
            context.clear_problems(activity="scoring")


def _stand_in(context: Context, lease: Held, articles: Articles, why: Mapping[str, str], *, is_final: bool) -> None:
    """Rank what the model did not. None of it is hidden for that, and unless this is final the model is asked again."""
    if not articles:
        return
    ranker = built_in(context.tenant, context.deadline)
    stale = {each: copies for each, copies in articles.items() if is_final or _is_stale(copies, ranker.basis)}
    candidates = {each.id: each for each in _candidates(context.tenant, stale)}
    for ranks in ranker.rank(list(candidates.values())):
        told: dict[Item, Rank] = {}
        for each, rank in ranks.items():
            reason = ranker.standing_in(candidates[each], rank, why[each])
            kept = replace(rank, reason=reason, skips_threshold=True, ranked_on="" if is_final else rank.ranked_on)
            told |= dict.fromkeys(articles[each], kept)
        _record(lease, context.chat_id, told)


def _is_overdue(copies: list[Item]) -> bool:
    return copies[0].fetched_at < timezone.now() - STALLED_AFTER


def _is_stale(copies: list[Item], basis: str) -> bool:
    return any(copy.status == Status.PENDING or copy.ranked_on != basis for copy in copies)


def _not_yet_judged(chat_id: int, lease: Held, items: list[Item]) -> Articles:
    """A new copy takes the rank that its article has, and needs none if the user has had it without one."""
    others = other_copies(chat_id, items)
    known: dict[Item, Rank] = {}
    left = {}
    for article, copies in by_article(items).items():
        scored = next((other for other in others.get(article, ()) if other.score), None)
        if any(copy.score for copy in copies) or not (scored or told_among(others.get(article, ()))):
            best = fullest(copies)
            left[best.version or str(best.pk)] = copies
        else:
            rank = Rank(**{each.name: getattr(scored, each.name) for each in fields(Rank)}) if scored else _HAD
            known |= dict.fromkeys(copies, rank)
    if known:
        _record(lease, chat_id, known)
    return left


def _record(lease: Held, chat_id: int, ranks: Mapping[Item, Rank]) -> set[int]:
    """Hold each to its own source's settings. Returns the sources that the user has not muted meanwhile."""
    with lease.guarding():
        thresholds = dict(Source.objects.for_chat(chat_id).filter(is_paused=False).values_list("pk", "threshold"))
        for item, rank in ranks.items():
            if item.source_id in thresholds:
                outcome = _outcome(item, rank, threshold=thresholds[item.source_id])
                Item.objects.for_chat(chat_id).filter(pk=item.pk).update(**outcome)
    return set(thresholds)


def _candidates(tenant: Tenant, articles: Articles) -> list[Candidate]:
    return [
        Candidate(
            name,
            item.with_article[:MAX_TEXT] if item.page_text else item.whole_text,
            item.author or item.source.handle,
            item.source.description,
            item.whole_extras,
            is_suspect=item.is_suspect,
            is_public=item.is_public,
            language=item.source.language or name_of(tenant.language),
        )
        for name, item in zip(articles, map(fullest, articles.values()), strict=True)
    ]


def _set_aside_as_own(lease: Held, chat_id: int, own: list[Item]) -> None:
    """Articles and releases wait to be announced. The user's posts are out already, and only show their voice."""
    items = Item.objects.for_chat(chat_id).filter(pk__in=[item.pk for item in own], status=Status.PENDING)
    news = [item.pk for item in own if not item.source.is_person]
    with lease.guarding():
        items.exclude(announced_at=None).update(status=Status.ANNOUNCED)
        items.filter(pk__in=news).update(wants_draft=True)
        items.update(status=Status.OWN, scored_at=timezone.now())


def _outcome(item: Item, rank: Rank, *, threshold: int) -> dict[str, object]:
    is_worthwhile = rank.score is not None and rank.score >= threshold
    if item.announced_at:
        status = Status.ANNOUNCED
    else:
        is_shown = is_worthwhile or rank.score is None or rank.skips_threshold or item.phrase
        status = Status.PICKED if is_shown else Status.LOW
    is_by_model = not rank.ranked_on and not rank.skips_threshold
    return asdict(rank) | {
        "status": status,
        "is_suspect": False,
        # One that is ranked again keeps its place in the digest that it was waiting for.
        "scored_at": item.scored_at if item.status in (Status.PICKED, status) else timezone.now(),
        "wants_draft": is_worthwhile and is_by_model and item.source.auto_approve and not item.extras.get("unlisted"),
    }
