"""What can be told from a text's letters, in any language and with no model."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex
from django.utils.functional import cached_property
from numpy.typing import NDArray

Floats = NDArray[np.floating]

# A headline and its first lines say what an item is about.
GIST_CHARACTERS = 500

_ADDRESSES = regex.compile(r"https?://\S+|(?<!\w)@[\w.@-]+")
_HASHTAG = regex.compile(r"(?<!\w)#(\w+)")
_INSIDE_A_HASHTAG = regex.compile(r"(?<=\p{Ll})(?=[\p{Lu}\d])|_")
_WORD = regex.compile(r"\w+[+#]*")
_ACCENTS = regex.compile(r"[\u0300-\u036f]")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")


def gist_of(text: str) -> str:
    text = _ADDRESSES.sub(" ", text[:GIST_CHARACTERS])
    return " ".join(_HASHTAG.sub(lambda tag: _INSIDE_A_HASHTAG.sub(" ", tag[1]), text).split())


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))))


@dataclass(frozen=True, eq=False)
class Text:
    gist: str
    vector: Floats | None = None  # its meaning, if there is a model and the model can read it

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.gist)

    @cached_property
    def spaced(self) -> str:
        return f" {' '.join(self.words)} "

    @cached_property
    def grams(self) -> NDArray[np.uint32]:
        """A hash of each run of three to five characters, or of two to three in a script without spaces."""
        lengths = (2, 3) if _UNSPACED.search(self.spaced) else (3, 4, 5)
        letters = np.frombuffer(self.spaced.encode("utf-32-le"), np.uint32)
        runs = [letters]
        for start in range(1, lengths[-1]):
            runs.append(runs[-1][:-1] * np.uint32(16777619) ^ letters[start:])
        return np.unique(np.concatenate([runs[length - 1] for length in lengths]))

    def mentions(self, phrase: Sequence[str]) -> float:
        """The share of these words that it has, by their length, allowing for endings."""
        return sum(len(word) for word in phrase if self._has(word)) / (sum(map(len, phrase)) or 1)

    def _has(self, word: str) -> bool:
        if _UNSPACED.search(word):
            return word in self.spaced
        if len(word) < 5:
            return f" {word} " in self.spaced or f" {word}s " in self.spaced
        stem = word[: max(5, len(word) - 2)].removesuffix("s")
        return f" {stem}" in self.spaced and any(
            each.startswith(stem) and len(each) <= len(word) + 2 for each in self.words
        )


class WordIndex:
    """Compares any text with a few known ones. What is common among those counts for less."""

    def __init__(self, texts: Sequence[Text]) -> None:
        self._grams = np.unique(np.concatenate([np.zeros(1, np.uint32), *(text.grams for text in texts)]))
        self._has = np.zeros((len(self._grams), len(texts)), bool)
        rows = [self._grams.searchsorted(text.grams) for text in texts]
        for column, found in enumerate(rows):
            self._has[found, column] = True
        self._weights = np.log((len(texts) + 2) / (self._has.sum(1, dtype=np.float32) + 0.5)) ** 2
        self._weight_of_unknown = np.log((len(texts) + 2) / 1.5) ** 2
        self._lengths = np.sqrt([self._weights[found].sum() or 1 for found in rows])

    def likeness(self, texts: Sequence[Text]) -> Floats:
        """The cosine of each of these with each known text."""
        return np.array([self._likeness(text) for text in texts])

    def _likeness(self, text: Text) -> Floats:
        at = self._grams.searchsorted(text.grams).clip(max=len(self._grams) - 1)
        known = at[self._grams[at] == text.grams]
        weights = self._weights[known]
        length = np.sqrt(weights.sum() + (len(at) - len(known)) * self._weight_of_unknown) or 1
        return weights @ self._has[known] / length / self._lengths
