from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal

from tenants.clients.llm.capacity import BYTES_PER_TOKEN

_USUAL_ANSWER_TOKENS = 800
_TOKENS_PER_SECOND = 400


@dataclass(frozen=True)
class Usage:
    """One billed thing: `item` is an X price's name, or a model's."""

    service: str
    item: str
    object_key: str | None = None
    author_id: int | None = None
    tokens_in: int = 0
    tokens_out: int = 0
    day: date = field(default_factory=lambda: datetime.now(UTC).date())
    dollars: Decimal | None = None  # a server's own figure, or its tokens at its price
    pictures: int = 0
    is_estimate: bool = False
    is_guessed: bool = False  # `dollars` is at a price that stands in for an unknown one

    @classmethod
    def of_lost_answer(cls, service: str, model: str, *, sent: int, seconds: float, cap: int) -> "Usage":
        """Estimate a model call of `sent` bytes that may have been served. The longer it took, the more it wrote."""
        written = min(cap, _USUAL_ANSWER_TOKENS + int(seconds * _TOKENS_PER_SECOND))
        return cls(service, model, tokens_in=sent // BYTES_PER_TOKEN, tokens_out=written, is_estimate=True)


class Meter:
    """Collects usage from any thread, for the job's own thread to write down."""

    def __init__(self) -> None:
        self._usage: deque[Usage] = deque()

    def add(self, usage: Usage) -> None:
        self._usage.append(usage)

    def drain(self) -> Iterator[Usage]:
        while self._usage:
            yield self._usage.popleft()
