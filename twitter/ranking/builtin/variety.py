"""Which texts tell one story, and which differ most."""

from collections.abc import Sequence

import numpy as np

from twitter.ranking.builtin.subjects import Subjects
from twitter.ranking.builtin.words import Floats, Text

_SAME_WORDS = 0.75
_SAME_MEANING = 0.75
# Two launches or two matches mean much the same. One story also has its names in common.
_SOME_WORDS = 0.2
_HEADLINE_WORDS = 12
_FEWEST_WORDS = 4
_CANDIDATES = 5
_BUCKETS = 2048


def same_stories(texts: Sequence[Text], sources: Sequence[int], subjects: Subjects | None) -> dict[int, int]:
    """For each text that retells an earlier one from another source, the place of that one."""
    likeness = _likeness(texts, subjects)
    origins = np.array(sources)
    leads: dict[int, int] = {}
    for at, text in enumerate(texts):
        row = np.where(origins[:at] != origins[at], likeness[at, :at], 0)
        for other in map(int, np.argsort(-row)[:_CANDIDATES]):
            if row[other] > 0.5 and _is_retold(text, texts[other], row[other]):
                leads[at] = leads.get(other, other)
                break
    return leads


def varied(texts: Sequence[Text], subjects: Subjects | None, *, count: int) -> list[int]:
    """The places of those that together stand best for all: each in turn covers most of what is still uncovered."""
    likeness = _likeness(texts, subjects)
    covered = np.zeros(len(texts))
    chosen: list[int] = []
    while len(chosen) < min(count, len(texts)):
        gains = (likeness - covered).clip(0).sum(1) * (1 - covered)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, likeness[chosen[-1]])
    return chosen


def _is_retold(one: Text, other: Text, likeness: float) -> bool:
    if min(len(one.grams), len(other.grams)) < _FEWEST_WORDS * 10:
        return False
    # Version 2.1 is not version 2.2, however alike the rest.
    numbers = [{word for word in text.words[:_HEADLINE_WORDS] if any(map(str.isdigit, word))} for text in (one, other)]
    if numbers[0] - numbers[1] and numbers[1] - numbers[0]:
        return False
    shared = len(np.intersect1d(one.grams, other.grams, assume_unique=True)) / min(len(one.grams), len(other.grams))
    if one.vector is None or other.vector is None:
        return shared >= _SAME_WORDS
    return likeness >= _SAME_MEANING and shared >= _SOME_WORDS


def _likeness(texts: Sequence[Text], subjects: Subjects | None) -> Floats:
    """Of every pair: by meaning where both have one, and otherwise roughly, by words."""
    has_vector = np.array([text.vector is not None for text in texts])
    centred = subjects.stacked([text.vector for text in texts]) if subjects else np.zeros((len(texts), 1))
    if has_vector.all():
        return centred @ centred.T
    words = np.zeros((len(texts), _BUCKETS), np.float32)
    for row, text in zip(words, texts, strict=True):
        mixed = text.grams * np.uint32(2654435761)
        np.add.at(row, mixed >> 21, np.where(mixed & 1 << 20, 1, -1) / np.sqrt(len(mixed) or 1))
    return np.where(np.outer(has_vector, has_vector), centred @ centred.T, words @ words.T)
