"""How much a model can take at once. No server reliably says, so it is learned from answers and refusals."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

BYTES_PER_TOKEN = 3
MIN_CONTEXT = 500
MAX_ANSWER_TOKENS = 4096
_MAX_THINKING_TOKENS = 32_768
# The rest of the context is left for the answer.
_PROMPT_SHARE = 0.65
_TOKENS_PER_ITEM = 90
_MIN_ROOM = 400
_FULL_ROOM = 64_000
_FULL_BATCH = 20
_SLOWEST_PACE = 1 / 32
_FIRST_PACE = 1 / 4
# Its owner may have given the server a larger context since.
_RELEARN_AFTER = timedelta(days=7)


def _today() -> date:
    return datetime.now(UTC).date()


@dataclass
class Capacity:
    context: int = 0  # in tokens of BYTES_PER_TOKEN; 0 until a limit has been met
    context_day: str = ""
    pace: float = _FIRST_PACE  # the share of a full request that is answered in good time
    reasons: bool = False  # it spends tokens on thinking before it answers
    thinking_cap: int = 0  # the limit on an answer, once its thoughts have outgrown the usual one
    is_at_ceiling: bool = False  # the server refused a higher `thinking_cap`
    is_ollama: bool = False
    formats_refused: int = 0  # of the ways to ask for JSON, strictest first
    takes_bounds: bool = False  # it enforces lengths in a schema, which other servers refuse
    cap_name: str = ""  # what the server calls the limit on an answer, once it has refused the other name

    def forget_if_old(self) -> None:
        if self.context and date.fromisoformat(self.context_day) < _today() - _RELEARN_AFTER:
            self.context, self.context_day, self.is_at_ceiling = 0, "", False

    @property
    def is_slow(self) -> bool:
        return self.pace < _FIRST_PACE

    @property
    def is_slowest(self) -> bool:
        return self.pace <= _SLOWEST_PACE

    def room(self, taken: int) -> int:
        """The bytes left for data, in a prompt of which so many are taken."""
        in_time = int(_FULL_ROOM * self.pace)
        return max(_MIN_ROOM, min(in_time, self._prompt_bytes - taken) if self.context else in_time)

    def batch_size(self, most: int) -> int:
        return max(1, min(most, int(_FULL_BATCH * self.pace), self._answer_tokens // _TOKENS_PER_ITEM))

    def answer_cap(self, items: int) -> int:
        """A batch gets little more than it needs, because a weak model can ramble until it is stopped."""
        if items and not self.reasons:
            return min(self._answer_tokens, 2 * _TOKENS_PER_ITEM * (items + 1))
        return max(self._answer_tokens, self.thinking_cap)

    def ran_out_thinking(self, cap: int) -> None:
        """The limit goes up only on need, because servers count it against the context, rate limits and credit."""
        if not self.is_at_ceiling and cap >= self._answer_tokens:
            self.thinking_cap = min(_MAX_THINKING_TOKENS, 4 * cap)

    def lower_thinking_cap(self) -> bool:
        """After a refusal. Returns whether it was above the usual limit."""
        if self.thinking_cap <= self._answer_tokens:
            return False
        self.thinking_cap, self.is_at_ceiling = self.thinking_cap // 2, True
        return True

    def limit_context(self, tokens: int) -> bool:
        """Returns whether that is less than was known."""
        if self.context and tokens >= self.context:
            return False
        self.context, self.context_day = max(1, tokens), _today().isoformat()
        return True

    def overflowed(self, sent: int, *, stated: int = 0) -> None:
        """A prompt of so many bytes did not fit. `stated` is the context, if the server let it be known."""
        if stated and self.limit_context(stated):
            return
        if not self.context or sent <= self._prompt_bytes:
            self.limit_context(int(0.7 * sent / BYTES_PER_TOKEN / _PROMPT_SHARE))

    def answered(self, items: int, *, share_of_time: float) -> None:
        """A batch of so many items took this share of the time that a cycle has for scoring."""
        if share_of_time > 1 / 2:
            self.change_pace(1 / 2)
        elif share_of_time / items * self.batch_size(_FULL_BATCH) < 1 / 5:
            self.change_pace(2)

    def change_pace(self, factor: float) -> None:
        self.pace = max(_SLOWEST_PACE, min(1.0, self.pace * factor))

    @property
    def _prompt_bytes(self) -> int:
        return int(self.context * _PROMPT_SHARE * BYTES_PER_TOKEN)

    @property
    def _answer_tokens(self) -> int:
        return min(MAX_ANSWER_TOKENS, int(self.context * (1 - _PROMPT_SHARE)) or MAX_ANSWER_TOKENS)
