"""Whether what was learned from a user's feedback helps, judged on feedback that it has not seen."""

from dataclasses import dataclass

from tenants.context import Context
from tenants.errors import InvalidInput
from twitter.models import Feedback, Taste
from twitter.models.sources import DEFAULT_THRESHOLD
from twitter.ranking import taste
from twitter.ranking.verdicts import Candidate, Verdict, judge

MIN_FEEDBACK = 10


@dataclass(frozen=True)
class Picks:
    picked: int
    liked: int

    @property
    def precision(self) -> float | None:
        return self.liked / self.picked if self.picked else None


@dataclass(frozen=True)
class Evaluation:
    learned_from: int
    held_out: int
    liked: int
    without_learning: Picks
    with_learning: Picks


def evaluate(context: Context, *, threshold: int = DEFAULT_THRESHOLD) -> Evaluation:
    """Learn afresh from the older half and score the newer half. The stored preferences have seen both."""
    feedback = list(taste.newest_feedback(context.chat_id))
    if len(feedback) < MIN_FEEDBACK:
        raise InvalidInput(f"This user has rated {len(feedback)} posts; an evaluation needs {MIN_FEEDBACK}.")
    held_out, older = feedback[: len(feedback) // 2], feedback[len(feedback) // 2 :]
    preferences = taste.infer_preferences(context, older[: taste.LEARN_FROM], Taste())
    taught = taste.reader(context.tenant, preferences, older[: taste.EXAMPLES_IN_REQUEST])
    return Evaluation(
        learned_from=len(older),
        held_out=len(held_out),
        liked=sum(example.liked for example in held_out),
        without_learning=_replay(context, held_out, taste.reader(context.tenant, [], []), threshold),
        with_learning=_replay(context, held_out, taught, threshold),
    )


def _replay(context: Context, examples: list[Feedback], reader: dict[str, object], threshold: int) -> Picks:
    liked = {str(example.pk): example.liked for example in examples}
    candidates = [Candidate(str(example.pk), example.excerpt, example.author) for example in examples]
    picked = [
        liked[post_id]
        for verdicts in judge(context, candidates, reader=reader)
        for post_id, verdict in verdicts.items()
        if isinstance(verdict, Verdict) and verdict.score >= threshold
    ]
    return Picks(picked=len(picked), liked=sum(picked))
