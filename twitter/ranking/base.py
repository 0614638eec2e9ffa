"""What every ranker is given, and what it gives back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from twitter.models import Item

MAX_REASON = 200


@dataclass(frozen=True)
class Candidate:
    id: str
    text: str
    author: str
    about_author: dict[str, str] = field(default_factory=dict)
    extras: dict[str, object] = field(default_factory=dict)  # quoted, link_title, pictures, content_warning
    is_suspect: bool = False  # it was in a request that failed
    is_public: bool = False  # anyone may read it, with no key
    language: str = ""  # to give the reason in, by name


@dataclass(frozen=True)
class Rank:
    """Its fields are stored on the item, under the same names."""

    score: int | None
    relevance: float | None
    reason: str = ""
    story: str = ""
    ranked_on: str = ""
    skips_threshold: bool = False


@dataclass(frozen=True)
class Unscored:
    why: str


class Ranker(Protocol):
    def rank(self, candidates: Sequence[Candidate]) -> Iterator[Mapping[str, Rank | Unscored]]:
        """Answers by id, a batch at a time, so that each is saved before the next can fail."""


def with_extras(text: str, extras: Mapping[str, object]) -> str:
    """A post may say little but for what it quotes, links to or shows."""
    pictures = extras.get("pictures")
    described = [alt for alt in pictures if alt != Item.NO_DESCRIPTION] if isinstance(pictures, list) else []
    return " ".join(map(str, filter(None, [text, extras.get("link_title"), extras.get("quoted"), *described])))
