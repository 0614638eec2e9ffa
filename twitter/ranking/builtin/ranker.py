"""The method, put to work on one user's interests and ratings."""

import hashlib
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from django.utils.functional import cached_property
from django.utils.text import Truncator

from tenants.clients.web.deadline import Deadline
from tenants.models import Tenant
from tenants.parsing.languages import code_of
from twitter.models import Feedback
from twitter.ranking.base import MAX_REASON, Candidate, Rank, with_extras
from twitter.ranking.builtin.interests import parse_interests
from twitter.ranking.builtin.meanings import Meanings
from twitter.ranking.builtin.method import Example, Judgement, Reader
from twitter.ranking.builtin.words import Text

BATCH = 100
_QUOTED_CHARACTERS = 50
_NEUTRAL = 0.5


class BuiltInRanker:
    def __init__(self, tenant: Tenant, feedback: Sequence[Feedback], deadline: Deadline) -> None:
        self._tenant, self._feedback, self._deadline = tenant, feedback, deadline
        self._interests = parse_interests(tenant.interests)
        # With nothing to go by, no model is needed.
        self.has_taste = bool(self._interests or feedback)
        self._meanings = Meanings(tenant.chat_id, tenant.language, deadline) if self.has_taste else None
        self.rated_articles = [each.article for each in feedback]
        self.trouble = self._meanings.trouble if self._meanings else ""

    @cached_property
    def basis(self) -> str:
        """It changes with anything that would change a rank."""
        ratings = [(each.pk, each.how) for each in self._feedback]
        facts = self._tenant.interests, self._tenant.language, self._meanings and self._meanings.model, ratings
        return hashlib.blake2b(repr(facts).encode(), digest_size=8).hexdigest()

    def rank(self, candidates: Sequence[Candidate]) -> Iterator[dict[str, Rank]]:
        for start in range(0, len(candidates), BATCH):
            batch = candidates[start : start + BATCH]
            if not self._meanings:
                yield {each.id: Rank(None, _NEUTRAL, ranked_on=self.basis) for each in batch}
                continue
            texts = self._meanings.of_texts((with_extras(each.text, each.extras), each.is_public) for each in batch)
            judgements = self._reader.judge(texts)
            self._deadline.check()
            yield {row[0].id: self._rank(*row) for row in zip(batch, texts, judgements, strict=True)}

    def standing_in(self, candidate: Candidate, rank: Rank, why: str) -> str:
        """The reason for an item that the user's model did not score."""
        if rank.score is None:
            return f"Not scored: {why}"[:MAX_REASON]
        return Truncator(f"{rank.reason} {self._wording(candidate)['stand_in']}: {why}").chars(MAX_REASON)

    @cached_property
    def _reader(self) -> Reader:
        assert self._meanings
        rated = self._meanings.of_texts((each.excerpt, False) for each in self._feedback)
        examples = [Example(text, each.how) for text, each in zip(rated, self._feedback, strict=True)]
        phrases = self._meanings.of_phrases(phrase for each in self._interests for phrase in each.phrases)
        return Reader(self._interests, examples, self._meanings.subjects, phrases)

    def _rank(self, candidate: Candidate, text: Text, judgement: Judgement) -> Rank:
        wording = self._wording(candidate)
        reason = wording[judgement.why].format(Truncator(judgement.about).chars(_QUOTED_CHARACTERS))
        is_unread = text.vector is None
        return Rank(
            judgement.score,
            judgement.relevance,
            f"{reason} {wording['words_alone']}" if is_unread else reason,
            ranked_on=self.basis,
            skips_threshold=is_unread and self._was_to_be_read and not judgement.is_against,
        )

    def _wording(self, candidate: Candidate) -> dict[str, str]:
        return _reasons().get(code_of(candidate.language) or self._tenant.language, _reasons()["en"])

    @property
    def _was_to_be_read(self) -> bool:
        """Where the operator has chosen words alone, thresholds hold as usual."""
        return bool(self._meanings and (self._meanings.model or self.trouble))


@cache
def _reasons() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("reasons.toml").read_text("utf-8"))
