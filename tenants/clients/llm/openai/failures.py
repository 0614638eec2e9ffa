"""What a server's errors mean, and how one shows that a prompt did not fit."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from tenants.clients.errors import NeedsUser, Reason, Refused, ServiceError, TryLater, quote_safely
from tenants.clients.llm.capacity import BYTES_PER_TOKEN, MIN_CONTEXT
from tenants.clients.llm.openai.wire import Completion, Error
from tenants.clients.llm.prices import Tariff

_TOO_LONG = re.compile(r"context[ _](length|size|window)|(prompt|input) is too long|too many tokens")
_UNKNOWN_PARAMETER = re.compile("unsupported|not supported|unrecognized|unknown|not permitted")
_FORMAT = re.compile(r"response[ _]?format|json[ _]?(schema|object|mode)|structured[ _]output|requested parameters")
_CAP = re.compile(r"max[ _](completion[ _]|new[ _]|output[ _])?tokens")
_STATED_CONTEXT = re.compile(r"context (?:length|size|window)(?: is| of)? \(?(\d{3,8})\b")
# No tokenizer packs ordinary text this tightly.
_MOST_CHARACTERS_PER_TOKEN = 6
_USUAL_CONTEXTS = [2**power for power in range(9, 18)]
# Ollama keeps the first few tokens of a prompt that it cuts.
_KEPT_TOKENS = 8


@dataclass(frozen=True)
class Server:
    tariff: Tariff
    key: str = field(repr=False)
    name: str  # what messages call it
    advice: str  # who can put it right, and where

    @property
    def url(self) -> str:
        return self.tariff.url

    @property
    def model(self) -> str:
        return self.tariff.model


def failure(server: Server, status: int, error: Error, retry_at: datetime | None) -> ServiceError:
    name, advice = server.name, server.advice
    said = quote_safely(error.message or f"error {status}", server.key).rstrip(".")
    if status == 402 or "insufficient_quota" in (error.code, error.type):
        return NeedsUser(f"{name} is out of credits. {advice}", Reason.MODEL_CREDITS)
    if status == 403 and re.search("moderation|flagged", said, re.IGNORECASE):
        return Refused(f"{name} declined to answer.")
    if status == 401:
        # Its own words are left out: they can quote a part of the key.
        fault = "does not accept the key" if server.key else "needs a key"
        return NeedsUser(f"{name} {fault}. {advice}", Reason.MODEL_KEY)
    if status == 404 or error.code == "model_not_found":
        fault = f"was not found ({said}). Its name may be wrong, or its address, which usually ends in /v1"
        return NeedsUser(f"{name} {fault}. {advice}", Reason.MODEL_SETUP)
    if 300 <= status < 400:
        return NeedsUser(f"{name} has an address that redirects. {advice}", Reason.MODEL_SETUP)
    if status == 429:
        retry_at = retry_at or datetime.now(UTC) + timedelta(minutes=1)
        return TryLater(f"{name} has reached its rate limit.", Reason.RATE_LIMIT, retry_at)
    if status >= 500 or status == 408:
        return TryLater(f"{name} is having trouble ({said}).", retry_at=retry_at)
    return Refused(f"{name} refused: {said}.", Reason.MODEL_REQUEST)


def is_too_long(status: int, error: Error) -> bool:
    said = f"{error.code} {error.type} {error.message}".lower()
    # Under a limit of tokens a minute, "too many" will pass but "too large" never will.
    return status == 413 or ("request too large" in said if status == 429 else bool(_TOO_LONG.search(said)))


def refuses_parameter(status: int, error: Error, name: str) -> bool:
    said = str(error.message).lower()
    is_named = error.param == name or name in said
    return status in (400, 422) and is_named and bool(_UNKNOWN_PARAMETER.search(f"{error.code} {said}"))


def refuses_format(status: int, error: Error) -> bool:
    """OpenRouter says it with a 404, when none of a model's providers takes it."""
    return status in (400, 404, 422) and bool(_FORMAT.search(f"{error.param} {error.message}".lower()))


def refuses_cap(status: int, error: Error) -> bool:
    """Whether a lower limit on the answer might be taken."""
    is_named = bool(_CAP.search(f"{error.param} {error.message}".lower()))
    return is_too_long(status, error) or (status in (400, 402, 422) and is_named)


def thought_past_cap(status: int, error: Error) -> bool:
    return status == 400 and "output limit was reached" in str(error.message)


def stated_context(error: Error, sent: int) -> int:
    """The context that a refusal names, less if this text took more tokens than we reckon. 0 if it names none."""
    in_words = _STATED_CONTEXT.search(str(error.message))
    context = error.n_ctx or (int(in_words[1]) if in_words else 0)
    return int(context * min(1, sent / BYTES_PER_TOKEN / (error.n_prompt_tokens or 1)))


def may_be_cut(prompt: str, completion: Completion) -> bool:
    """Some servers drop what does not fit and say nothing. Then they read too few tokens, or Ollama a round number."""
    read = completion.usage.read if completion.usage else 0
    if read < MIN_CONTEXT:
        return False
    is_round = completion.is_from_ollama and any(abs(read - size) <= _KEPT_TOKENS for size in _USUAL_CONTEXTS)
    return is_round or len(re.sub(r"(.)\1{3,}", r"\1", prompt)) > read * _MOST_CHARACTERS_PER_TOKEN


def context_that_cut(read: int) -> int:
    """Ollama cuts a prompt to just over half its context. Its older releases, and other servers, fill theirs."""
    return next((2 * size for size in _USUAL_CONTEXTS if 0 < read - size <= _KEPT_TOKENS), read)
