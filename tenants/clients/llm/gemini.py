"""Gemini through google-genai. The SDK takes a second to import, so only a process that calls it loads it."""

import json
import math
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, time, timedelta
from functools import cache
from importlib import import_module
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar
from zoneinfo import ZoneInfo

import httpx
from pydantic import TypeAdapter, ValidationError

from tenants.clients.errors import NeedsUser, Reason, Refused, ServiceError, TryLater, quote_safely
from tenants.clients.llm.model import Attachment, Task, size_of
from tenants.clients.meter import Meter, Usage
from tenants.clients.web import http, transport
from tenants.clients.web.deadline import Deadline

if TYPE_CHECKING:
    from google.genai import errors, models, types

T = TypeVar("T")

MAX_OUTPUT_TOKENS = 4096
# Google refuses a request that allows it less.
MIN_SERVER_SECONDS = 10
QUOTA_ZONE = ZoneInfo("America/Los_Angeles")
BAD_KEY = "Google does not accept this Gemini key. Make a new one at aistudio.google.com/apikey."
_UNREADABLE = "Gemini sent an answer that could not be read."
_OUT_OF_MONEY = re.compile(r"spend(ing)? cap|prepayment|credits are depleted", re.IGNORECASE)


@cache
def start_loading() -> None:
    """Import the SDK on another thread, for a caller that will need it and has the network to wait for first."""
    http.request_threads().submit(import_module, "google.genai")


class GeminiModel:
    """Gemini as a `Model`: the task picks which of its models answers."""

    name = "Gemini"
    advice = "The operator has to check the scoring model."
    takes_attachments = True

    def __init__(self, client: "GeminiClient", *, scoring: str, drafting: str, drawing: str) -> None:
        self._client = client
        self._scoring = scoring
        self._drafting = drafting
        self._drawing = drawing

    def room(self, instruction: str) -> int:
        return sys.maxsize

    def batch_size(self, most: int) -> int:
        return most

    def ask(
        self, task: Task, instruction: str, *data: object, answer: type[T], attachments: Sequence[Attachment] = ()
    ) -> T:
        if task == Task.DRAFTING:
            try:
                return self._client.ask(self._drafting, instruction, *data, answer=answer, attachments=attachments)
            except TryLater as error:
                # Each model has a quota of its own.
                if error.reason not in (Reason.GEMINI_QUOTA, Reason.RATE_LIMIT):
                    raise
        return self._client.ask(self._scoring, instruction, *data, answer=answer, attachments=attachments)

    def draw(self, description: str) -> Attachment:
        return self._client.draw(self._drawing, description)


class GeminiClient:
    def __init__(self, key: str, *, base_url: str, timeout: float, deadline: Deadline, meter: Meter) -> None:
        # Given a blank key, the SDK would quietly use one from the environment.
        if not re.fullmatch(r"[!-~]+", key):
            raise NeedsUser(BAD_KEY, Reason.GEMINI_KEY)
        self._key = key
        self._base_url = base_url
        self._timeout = timeout
        self._deadline = deadline
        self._meter = meter

    def check(self, model: str) -> None:
        """That the key is good and the model exists. Free, and no proof of quota."""
        with self._models(model) as api:
            api.get(model=model)

    def ask(
        self, model: str, instruction: str, *data: object, answer: type[T], attachments: Sequence[Attachment] = ()
    ) -> T:
        """Send each of `data` as JSON, apart from the instruction, and return an answer of the given type."""
        response = self._generate(
            model,
            [json.dumps(part, ensure_ascii=False) for part in data],
            attachments,
            system_instruction=instruction,
            response_mime_type="application/json",
            response_json_schema=_schema(answer),  # type: ignore[arg-type]
            max_output_tokens=MAX_OUTPUT_TOKENS,
            thinking_config={"thinking_level": "LOW"},
        )
        if usage := response.usage_metadata:
            written = (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
            self._meter.add(Usage("gemini", model, tokens_in=usage.prompt_token_count or 0, tokens_out=written))
        text = "".join(part.text or "" for part in _finished_parts(response) if not part.thought)
        try:
            return _adapter(answer).validate_json(text.replace("\\u0000", ""))  # type: ignore[arg-type]
        except ValidationError:
            raise Refused("Gemini's answer was not in the form asked for.") from None

    def draw(self, model: str, description: str) -> Attachment:
        response = self._generate(model, [description], (), response_modalities=["IMAGE"])
        for part in _finished_parts(response):
            if part.inline_data and part.inline_data.data:
                self._meter.add(Usage("gemini", model, pictures=1))
                return Attachment(part.inline_data.data, part.inline_data.mime_type or "image/png")
        raise Refused("Gemini sent no picture.")

    def _generate(
        self, model: str, texts: list[str], attachments: Sequence[Attachment], **config: Any
    ) -> "types.GenerateContentResponse":
        from google.genai import types

        parts = [types.Part(text=text) for text in texts]
        parts += [types.Part.from_bytes(data=file.data, mime_type=file.mime) for file in attachments]
        options = types.GenerateContentConfig(
            automatic_continuation=False,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            **config,
        )
        content = types.Content(role="user", parts=parts)
        with self._models(model) as api, self._metering_loss(model, texts, config):
            response = api.generate_content(model=model, contents=content, config=options)
            if not (response.candidates or response.prompt_feedback or response.usage_metadata):
                raise TryLater(_UNREADABLE)
            return response

    @contextmanager
    def _metering_loss(self, model: str, texts: list[str], config: dict[str, Any]) -> Iterator[None]:
        """Estimate the cost of a call that reached Google and brought back neither an answer nor an error."""
        from google.genai import errors

        started = monotonic()
        try:
            yield
        except (errors.APIError, *transport.NEVER_SENT):
            raise
        except Exception:
            if "response_modalities" in config:
                self._meter.add(Usage("gemini", model, pictures=1, is_estimate=True))
            else:
                sent, seconds = size_of([config["system_instruction"], texts]), monotonic() - started
                self._meter.add(
                    Usage.of_lost_answer("gemini", model, sent=sent, seconds=seconds, cap=MAX_OUTPUT_TOKENS)
                )
            raise

    @contextmanager
    def _models(self, model: str) -> Iterator["models.Models"]:
        from google import genai
        from google.genai import errors, types

        timeout = self._deadline.limit(self._timeout)
        with http.connection("Gemini") as connection:
            # Left to itself the SDK loads the CA certificates three times for every client.
            options = types.HttpOptions(
                base_url=self._base_url,
                api_version="v1",
                timeout=max(1, int(timeout * 1000)),
                headers={"X-Server-Timeout": str(max(MIN_SERVER_SECONDS, math.ceil(timeout)))},
                httpx_client=httpx.Client(transport=connection),
                httpx_async_client=_unused_async_client(),
                async_client_args={"ssl": transport.tls_context()},
            )
            client = genai.Client(api_key=self._key, vertexai=False, enterprise=False, http_options=options)
            try:
                yield client.models
            except errors.APIError as error:
                raise _failure(error, model, self._key) from None
            except (ValueError, TypeError, AttributeError):
                # The SDK raises each of these, by how far the answer is from the right shape.
                raise TryLater(_UNREADABLE) from None


@cache
def _unused_async_client() -> httpx.AsyncClient:
    return httpx.AsyncClient(verify=transport.tls_context())


@cache
def _adapter(answer: type) -> TypeAdapter[Any]:
    return TypeAdapter(answer)


@cache
def _schema(answer: type) -> dict[str, Any]:
    return _adapter(answer).json_schema()


def _finished_parts(response: "types.GenerateContentResponse") -> list["types.Part"]:
    candidate = response.candidates[0] if response.candidates else None
    if candidate and candidate.finish_reason == "MAX_TOKENS":
        raise Refused("Gemini's answer was cut short.")
    if not candidate or candidate.finish_reason != "STOP" or not candidate.content:
        raise Refused("Gemini declined to answer.")
    return candidate.content.parts or []


def _failure(error: "errors.APIError", model: str, key: str) -> ServiceError:
    said = str(error.details)
    words = quote_safely(error.message, key)
    if error.code == 401 or "API_KEY_INVALID" in said:
        return NeedsUser(BAD_KEY, Reason.GEMINI_KEY)
    if error.code == 402 or (error.code == 429 and _OUT_OF_MONEY.search(words)):
        return NeedsUser(f"Gemini refused: {words}", Reason.GEMINI_CREDITS)
    if error.code == 403:
        return NeedsUser(f"Gemini refused: {words}", Reason.GEMINI_DENIED)
    if error.code == 429 and re.search(r"limit: 0\b", said):
        message = f"This Gemini key has no quota for {model} at all. It needs billing turned on at aistudio.google.com."
        return TryLater(message, Reason.GEMINI_QUOTA)
    if error.code == 404:
        return NeedsUser(f"Gemini does not offer {model}. The operator has to choose another.", Reason.GEMINI_MODEL)
    if error.code == 429 and "PerDay" in said:
        tomorrow = datetime.now(QUOTA_ZONE).date() + timedelta(days=1)
        message = f"Today's Gemini quota for {model} is used up. Turning on billing at aistudio.google.com lifts it."
        return TryLater(message, Reason.GEMINI_QUOTA, datetime.combine(tomorrow, time.min, QUOTA_ZONE))
    if error.code == 429:
        delay = re.search(r"retryDelay\W+(\d+)", said)
        retry_at = datetime.now(UTC) + timedelta(seconds=int(delay[1]) if delay else 60)
        return TryLater("Gemini's rate limit was reached.", Reason.RATE_LIMIT, retry_at)
    if error.code >= 500 or error.code in (408, 499):
        return TryLater(f"Gemini is having trouble (error {error.code}).")
    refusal = f"Gemini refused: {words}"
    if error.status == "FAILED_PRECONDITION":
        return NeedsUser(refusal, Reason.GEMINI_KEY)
    return Refused(refusal, Reason.GEMINI_REQUEST)
