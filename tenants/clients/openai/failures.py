"""What a server's errors mean, and how one shows that a prompt did not fit."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from tenants.clients.capacity import BYTES_PER_TOKEN, MIN_CONTEXT
from tenants.clients.errors import NeedsUser, Reason, Refused, ServiceError, TryLater, quote_safely
from tenants.clients.openai.wire import Error

_TOO_LONG = re.compile(r"context[ _](length|size|window)|(prompt|input) is too long|too many tokens")
_UNKNOWN_PARAMETER = re.compile("unsupported|not supported|unrecognized|unknown|not permitted")
_STATED_CONTEXT = re.compile(r"context (?:length|size|window)(?: is| of)? \(?(\d{3,8})\b")
# No tokenizer packs ordinary text this tightly.
_MOST_CHARACTERS_PER_TOKEN = 6


@dataclass(frozen=True)
class Server:
    url: str
    model: str
    key: str = field(repr=False)
    name: str  # what messages call it
    advice: str  # who can put it right, and where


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
    return status in (400, 422) and (error.param == name or (name in said and bool(_UNKNOWN_PARAMETER.search(said))))


def stated_context(error: Error, sent: int) -> int:
    """The context that a refusal names, less if this text took more tokens than we reckon. 0 if it names none."""
    in_words = _STATED_CONTEXT.search(str(error.message))
    context = error.n_ctx or (int(in_words[1]) if in_words else 0)
    return int(context * min(1, sent / BYTES_PER_TOKEN / (error.n_prompt_tokens or 1)))


def was_cut(prompt: str, tokens_read: int) -> bool:
    """Ollama drops what does not fit and says nothing, so it reads too few tokens, or just a context's worth."""
    if tokens_read < MIN_CONTEXT:
        return False
    characters = len(re.sub(r"(.)\1{3,}", r"\1", prompt))
    fills_a_context = any(0 <= 2**power - tokens_read <= 1 for power in range(9, 16))
    return characters > tokens_read * (BYTES_PER_TOKEN if fills_a_context else _MOST_CHARACTERS_PER_TOKEN)
