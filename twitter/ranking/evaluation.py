"""Which ranker suits a user, judged on ratings of theirs that neither has seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from tenants.context import Context
from tenants.errors import InvalidInput
from twitter.models import Feedback, Taste
from twitter.models.sources import DEFAULT_THRESHOLD
from twitter.ranking import taste
from twitter.ranking.base import Candidate, Rank, Ranker
from twitter.ranking.scoring import built_in
from twitter.ranking.verdicts import ModelRanker

MIN_FEEDBACK = 10
# A smaller difference in AUC is noise.
_MARGIN = 0.02


@dataclass(frozen=True)
class Picks:
    picked: int
    liked: int
    auc: float | None

    @property
    def precision(self) -> float | None:
        return self.liked / self.picked if self.picked else None


@dataclass(frozen=True)
class Evaluation:
    learned_from: int
    held_out: int
    liked: int
    built_in: Picks
    trouble: str  # why the built-in ranking had only words to go by
    # The language model's, if the user has one.
    without_learning: Picks | None = None
    with_learning: Picks | None = None

    @property
    def better(self) -> str | None:
        """One of "built_in", "model" and "neither", or None if they cannot be compared."""
        if self.with_learning is None or self.with_learning.auc is None or self.built_in.auc is None:
            return None
        lead = self.built_in.auc - self.with_learning.auc
        return "neither" if abs(lead) < _MARGIN else "built_in" if lead > 0 else "model"


def evaluate(context: Context, *, threshold: int = DEFAULT_THRESHOLD) -> Evaluation:
    """Learn afresh from the older half and score the newer half. The stored preferences have seen both."""
    feedback = list(taste.newest_feedback(context.chat_id))
    if len(feedback) < MIN_FEEDBACK:
        raise InvalidInput(f"This user has rated {len(feedback)} posts; an evaluation needs {MIN_FEEDBACK}.")
    held_out, older = feedback[: len(feedback) // 2], feedback[len(feedback) // 2 :]
    own = built_in(context.tenant, context.deadline, older)
    by_model = []
    if context.has_model:
        preferences = taste.infer_preferences(context, older[: taste.LEARN_FROM], Taste())
        taught = taste.reader(context.tenant, preferences, older[: taste.EXAMPLES_IN_REQUEST])
        readers = taste.reader(context.tenant, [], []), taught
        by_model = [_replay(ModelRanker(context, reader), held_out, threshold) for reader in readers]
    liked = sum(example.liked for example in held_out)
    return Evaluation(len(older), len(held_out), liked, _replay(own, held_out, threshold), own.trouble, *by_model)


def auc(relevances: Sequence[float], liked: Sequence[bool]) -> float | None:
    """How often a liked item is put above a disliked one. Chance is a half."""
    pairs = list(zip(relevances, liked, strict=True))
    good, bad = ([relevance for relevance, is_liked in pairs if is_liked == side] for side in (True, False))
    return fmean((one > other) + (one == other) / 2 for one in good for other in bad) if good and bad else None


def _replay(ranker: Ranker, examples: list[Feedback], threshold: int) -> Picks:
    liked = {str(example.pk): example.liked for example in examples}
    candidates = [Candidate(str(example.pk), example.excerpt, example.author) for example in examples]
    ranks = {name: rank for batch in ranker.rank(candidates) for name, rank in batch.items() if isinstance(rank, Rank)}
    picked = [liked[name] for name, rank in ranks.items() if (rank.score or 0) >= threshold]
    ordering = auc([rank.relevance or 0 for rank in ranks.values()], [liked[name] for name in ranks])
    return Picks(picked=len(picked), liked=sum(picked), auc=ordering)
