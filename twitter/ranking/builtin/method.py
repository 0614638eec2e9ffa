"""How much one reader will want an item, and why. It depends on that item alone, never on those that came with it.

An item's pull is positive if it is worth showing. The interests give a first guess, and a kernel ridge regression
learns from the ratings where that guess is wrong.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from django.utils.functional import cached_property

from twitter.ranking.builtin.interests import Interest
from twitter.ranking.builtin.subjects import Subjects
from twitter.ranking.builtin.words import Floats, Text, WordIndex, words_of

# An item is on an interest when it is about as close to it as this, beside its closeness to any subject at all.
_ON_TOPIC = -0.11
# An interest that has only its own few words to go by meets more by chance, so it asks for more.
_MORE_IF_NARROW = 0.1
_PULL_OF_CLOSENESS = 3.0
_PULL_OF_A_MENTION = 0.3
# With nothing for or against it, an item just passes the usual threshold.
_BENEFIT_OF_THE_DOUBT = 0.1
_PULL_OF_A_MENTION_ALONE = 0.6

_WEIGHT_OF_WORDS = 3.0
_NOISE = 0.5
_LEAST_LESSON = 0.3
_PULL_OF_RATINGS = 1.5
# Ratings that move an item by less than this are not given as its reason.
_WORTH_TELLING = 0.1
_STEEPNESS = 2.0


@dataclass(frozen=True)
class Example:
    text: Text
    how: str  # liked, disliked, saved or drafted

    @property
    def is_liked(self) -> bool:
        return self.how != "disliked"


@dataclass(frozen=True)
class Judgement:
    relevance: float
    why: str  # a key of reasons.toml
    about: str = ""

    @property
    def score(self) -> int:
        """From 1 to 10. A relevance above a half is a 6."""
        return max(1, math.ceil(self.relevance * 10))

    @property
    def is_against(self) -> bool:
        return self.why in ("refused", "disliked")


class Reader:
    """`phrases` holds the vectors of the interests' phrases. Without `subjects`, words alone decide."""

    def __init__(
        self,
        interests: Sequence[Interest],
        examples: Sequence[Example],
        subjects: Subjects | None,
        phrases: Mapping[str, Floats],
    ) -> None:
        self._interests, self._examples, self._subjects = interests, examples, subjects
        self._is_wanted = np.array([each.is_wanted for each in interests], bool)
        self._words = [[words_of(part) for part in each.parts] for each in interests]
        self._directions = np.array(
            [subjects.widened(np.array([phrases[phrase] for phrase in each.phrases])) for each in interests]
            if subjects
            else []
        )
        self._rated = [example.text for example in examples]

    def judge(self, texts: Sequence[Text]) -> list[Judgement]:
        guesses = self._guesses(texts)
        if not self._examples:
            return [Judgement(_squashed(pull), why, about) for pull, why, about in guesses]
        shifts = _PULL_OF_RATINGS * self._likeness(texts) * self._lessons
        return [self._corrected(*guess, shift) for guess, shift in zip(guesses, shifts, strict=True)]

    def _corrected(self, guess: float, why: str, about: str, shifts: Floats) -> Judgement:
        """The reason is the rating that moved it most, unless the interests already explain its fate."""
        shift = float(shifts.sum())
        is_wanted = guess + shift > 0
        sign = 1 if is_wanted else -1
        is_explained = why in ("interest", "mention", "refused") and guess * sign > 0
        agreeing = [
            at for at, each in enumerate(self._examples) if each.is_liked == is_wanted and shifts[at] * sign > 0
        ]
        has_turned = (guess > 0) != is_wanted
        if agreeing and not is_explained and (has_turned or shift * sign > _WORTH_TELLING):
            example = self._examples[max(agreeing, key=lambda at: shifts[at] * sign)]
            why, about = example.how, example.text.gist
        elif has_turned:
            why, about = "unlike_disliked" if is_wanted else "unlike_liked", ""
        return Judgement(_squashed(guess + shift), why, about)

    def _guesses(self, texts: Sequence[Text]) -> list[tuple[float, str, str]]:
        closeness = np.zeros((len(texts), len(self._interests)))
        if self._subjects and self._interests:
            centred = self._subjects.stacked([text.vector for text in texts])
            needed = _ON_TOPIC + _MORE_IF_NARROW * self._subjects.narrowness(self._directions)
            closeness = centred @ self._directions.T - self._subjects.nearest(centred)[:, None] / 2 - needed
        return [self._guess(text, row) for text, row in zip(texts, closeness, strict=True)]

    def _guess(self, text: Text, closeness: Floats) -> tuple[float, str, str]:
        mentions = np.array([max(map(text.mentions, parts)) for parts in self._words])
        if text.vector is None:
            pulls = _BENEFIT_OF_THE_DOUBT + _PULL_OF_A_MENTION_ALONE * mentions**2
        else:
            pulls = _PULL_OF_CLOSENESS * closeness + _PULL_OF_A_MENTION * mentions**2
        pull, why, about = _BENEFIT_OF_THE_DOUBT, "nothing", ""
        if self._is_wanted.any():
            best = int(np.where(self._is_wanted, pulls, -np.inf).argmax())
            pull, about = float(pulls[best]), self._interests[best].name
            if text.vector is None:
                why = "mention" if mentions[best] > 0.5 else "nothing"
            else:
                why = "interest" if pull > 0 else "far"
        # "Programming, no Java" must spare the rest of programming, which is also close to Java.
        is_about = (pulls > max(pull, 0) * 0.75 + 0.15) & (text.vector is not None)
        if (is_refused := ~self._is_wanted & (is_about | (mentions == 1))).any():
            worst = int(np.where(is_refused, pulls, -np.inf).argmax())
            return min(pull, 0) - 0.5 - max(float(pulls[worst]), 0) / 2, "refused", self._interests[worst].name
        return pull, why, about

    @cached_property
    def _lessons(self) -> Floats:
        """What each rating adds to an item that is just like it."""
        labels = np.array([1.0 if example.is_liked else -1.0 for example in self._examples])
        guesses = np.array([guess[0] for guess in self._guesses(self._rated)])
        # A like never counts against what is like it, however good the guess was.
        misses = labels * (1 - labels * guesses).clip(min=_LEAST_LESSON)
        # The constant takes up a habit of only liking or only disliking, which says nothing of other items.
        return np.linalg.solve(self._likeness(self._rated) + 1 + _NOISE * np.eye(len(labels)), misses)

    @cached_property
    def _word_index(self) -> WordIndex:
        return WordIndex(self._rated)

    def _likeness(self, texts: Sequence[Text]) -> Floats:
        """Of each of these to each rated text: in words, in meaning and in subject."""
        likeness = _WEIGHT_OF_WORDS * self._word_index.likeness(texts)
        if subjects := self._subjects:
            these, rated = (subjects.stacked([text.vector for text in each]) for each in (texts, self._rated))
            likeness += these @ rated.T + (subjects.shares(these) @ subjects.shares(rated).T) ** 2
        return likeness


def _squashed(pull: float) -> float:
    return (1 + math.tanh(_STEEPNESS * pull / 2)) / 2
