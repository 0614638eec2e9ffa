"""A fixed map of what people write about. Measuring against it keeps an item's figure the same in any batch."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from twitter.ranking.builtin.words import Floats

# How close an interest must be to a subject's name to cover none of that subject, and all of it.
_COVERS_FROM, _COVERS_AT = 0.45, 0.8
_WEIGHT_OF_SUBJECTS = 3
_SOFTNESS = 0.1


@cache
def listing() -> tuple[list[str], list[int], list[bool]]:
    """Every phrase in the map, its subject's number, and whether it is a name of that subject."""
    texts, subjects, are_names = [], [], []
    for number, block in enumerate(Path(__file__).with_name("subjects.txt").read_text("utf-8").split("\n[")[1:]):
        heading, _, lines = block.partition("]")
        names, examples = heading.split(", "), lines.strip().splitlines()
        texts += names + examples
        subjects += [number] * (len(names) + len(examples))
        are_names += [True] * len(names) + [False] * len(examples)
    return texts, subjects, are_names


def unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


class Subjects:
    def __init__(self, vectors: Floats) -> None:
        """`vectors` are one model's, for the phrases of `listing`."""
        subject, is_name = map(np.array, listing()[1:])
        # All sentences have much in common, and so have all names. Only the rest says what they are about.
        self._usual_sentence, self._usual_name = vectors[~is_name].mean(0), vectors[is_name].mean(0)
        self._names = unit(vectors[is_name] - self._usual_name)
        self._first_names = np.unique(subject[is_name], return_index=True)[1]
        examples = self.centred(vectors)
        self._centres = unit(np.array([examples[~is_name & (subject == each)].mean(0) for each in np.unique(subject)]))

    def stacked(self, vectors: Sequence[Floats | None]) -> Floats:
        """Centred, with a row of zeros for each that is missing."""
        return self.centred(np.array([self._usual_sentence if each is None else each for each in vectors]))

    def centred(self, vectors: Floats) -> Floats:
        return unit(vectors - self._usual_sentence)

    def widened(self, phrases: Floats) -> Floats:
        """The direction of an interest: "sport" takes in what is said about sport, and "curling" stays itself."""
        own = unit(phrases - self._usual_name)
        closeness = np.maximum.reduceat(own @ self._names.T, self._first_names, axis=1)
        covered = ((closeness - _COVERS_FROM) / (_COVERS_AT - _COVERS_FROM)).clip(0, 1) ** 2
        return unit(unit(own + _WEIGHT_OF_SUBJECTS * covered @ self._centres).sum(0))

    def narrowness(self, directions: Floats) -> Floats:
        """Near 0 for a whole subject, and near 1 for something that the map does not know."""
        return 1 - (directions @ self._centres.T).max(1)

    def nearest(self, centred: Floats) -> Floats:
        """How close each text is to the subjects that fit it best, whatever they are."""
        return _SOFTNESS * np.log(self._odds(centred).sum(1))

    def shares(self, centred: Floats) -> Floats:
        """How each text divides among the subjects, as a unit vector."""
        return unit(np.sqrt(self._odds(centred))) * centred.any(1, keepdims=True)

    def _odds(self, centred: Floats) -> Floats:
        return np.exp(centred @ self._centres.T / _SOFTNESS)
