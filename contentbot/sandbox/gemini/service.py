"""Gemini: keys, quotas, generateContent and its bill."""

import base64
import json
import re
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from ..pictures import picture
from ..service import Service, random_token
from ..wire import Json, Refusal, Request, Response, json_response
from . import errors, simulation
from .prompt import Prompt, count_tokens, either

# Dollars for a million tokens in and out.
PRICES = {
    "gemini-3.5-flash-lite": ("0.30", "2.50"),
    "gemini-3.8-flash": ("0.75", "3.75"),
    "gemini-4-hydrogen": ("1.50", "7.50"),
}
PRICES_FROM_2027 = PRICES | {"gemini-3.8-flash": ("1.50", "7.50")}
START_OF_2027 = 1798761600
IMAGE_MODEL = "gemini-nano-banana-2.1"
IMAGE_PRICE = Decimal("0.0336")
IMAGE_TOKENS = 1290
THINKING_TOKENS = 16
_LINE = re.compile(r"(GET|POST) /(v1|v1beta)/models(?:/([^/:]+)(:generateContent)?)?")


@dataclass
class Project:
    revoked: bool = False
    suspended: bool = False
    exhausted: dict[str | None, bool] = field(default_factory=dict)  # model (None: all) -> for the whole day
    bill: Decimal = Decimal(0)
    is_free: bool = False
    refusal: Refusal | None = None  # of everything that would be billed


class Gemini(Service):
    def reset(self) -> None:
        self.models = {*PRICES, IMAGE_MODEL}
        self.prompts: list[Prompt] = []
        self.tamper: Callable[[list[Json], Prompt], Any] | None = None
        self._projects: dict[str, Project] = {}
        self._scripted: deque[Any] = deque()

    def issue_key(self, *, is_free: bool = False) -> str:
        key = "AIza" + random_token(35)
        self._projects[key] = Project(is_free=is_free)
        return key

    def revoke(self, key: str) -> None:
        self._projects[key].revoked = True

    def suspend(self, key: str) -> None:
        self._projects[key].suspended = True

    def deny(self, key: str) -> None:
        self._projects[key].refusal = errors.denied()

    def cap_spending(self, key: str) -> None:
        self._projects[key].refusal = errors.spending_capped()

    def deplete_credits(self, key: str, code: int = 429) -> None:
        self._projects[key].refusal = errors.credits_depleted(code)

    def exhaust(self, key: str, model: str | None = None, daily: bool = True) -> None:
        """Answer 429 until `restore`."""
        self._projects[key].exhausted[model] = daily

    def restore(self, key: str) -> None:
        with self.lock:
            project = self._projects[key]
            project.revoked, project.suspended, project.exhausted = False, False, {}
            project.refusal = None

    def bill(self, key: str) -> Decimal:
        return self._projects[key].bill

    def script(self, *answers: Any) -> None:
        """Answers for the next writing prompts: a JSON value, raw text, or a function of the prompt."""
        self._scripted.extend(answers)

    def identify(self, request: Request) -> None:
        request.caller = request.headers.get("x-goog-api-key") or request.query.get("key")

    def handle(self, request: Request) -> Response:
        if not (line := _LINE.fullmatch(request.line)) or (line[1] == "POST") != bool(line[4]):
            raise errors.error(404, "NOT_FOUND", "Method not found.")
        _, version, model, generates = line.groups()
        key = str(request.caller)
        project = self._projects.get(key)
        if project is None or project.revoked:
            raise errors.bad_key()
        if project.suspended:
            raise errors.suspended(key)
        if (seconds := int(request.headers.get("x-server-timeout") or 10)) < 10:
            raise errors.deadline_too_short(seconds)
        if model is None:
            return json_response({"models": [_describe(name) for name in sorted(self.models)]})
        if model not in self.models:
            raise errors.no_such_model(model, version)
        if not generates:
            return json_response(_describe(model))
        if project.refusal:
            raise project.refusal
        if project.is_free and model == IMAGE_MODEL:
            raise errors.not_on_free_tier(model)
        if (daily := project.exhausted.get(model, project.exhausted.get(None))) is not None:
            raise errors.exhausted(daily, 54 if daily else 30)  # even a daily limit names a short wait
        return json_response(self._generate(project, _read_prompt(key, model, request.json)))

    def server_error(self) -> Response:
        return errors.error(503, "UNAVAILABLE", "This model is currently experiencing high demand.").response

    def too_many_requests(self, seconds: float) -> Response:
        return errors.exhausted(False, seconds).response

    def _generate(self, project: Project, prompt: Prompt) -> Json:
        self.prompts.append(prompt)
        usage = {"promptTokenCount": prompt.tokens}
        answer: Json = {"modelVersion": prompt.model, "usageMetadata": usage}
        if "[blocked]" in prompt.whole_text:
            answer["promptFeedback"] = {"blockReason": "PROHIBITED_CONTENT"}
        else:
            part, finish_reason = (_image(prompt), "STOP") if prompt.kind == "image" else self._text(prompt)
            answer["candidates"] = [{"content": {"role": "model", "parts": [part]}, "finishReason": finish_reason}]
            usage["candidatesTokenCount"] = count_tokens(part["text"]) if "text" in part else IMAGE_TOKENS
            usage["thoughtsTokenCount"] = THINKING_TOKENS
        usage["totalTokenCount"] = sum(usage.values())
        with self.lock:
            project.bill += _price(prompt.model, prompt.tokens, usage["totalTokenCount"] - prompt.tokens)
            project.bill += IMAGE_PRICE if prompt.kind == "image" and "candidates" in answer else 0
        return answer

    def _text(self, prompt: Prompt) -> tuple[Json, str]:
        value = self._scores(prompt) if prompt.kind == "score" else self._writing(prompt)
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        room = len(text) // 2 if "[truncate]" in prompt.whole_text else len(text)
        if limit := prompt.config.get("maxOutputTokens"):
            room = min(room, 4 * max(0, limit - THINKING_TOKENS))
        return {"text": text[:room]}, "MAX_TOKENS" if room < len(text) else "STOP"

    def _scores(self, prompt: Prompt) -> Any:
        verdicts = simulation.verdicts(prompt)
        if self.tamper:
            verdicts = self.tamper(verdicts, prompt)
        wrapper = simulation.wrapper_key(prompt)
        return {wrapper: verdicts} if wrapper and isinstance(verdicts, list) else verdicts

    def _writing(self, prompt: Prompt) -> Any:
        with self.lock:
            answer = self._scripted.popleft() if self._scripted else simulation.writing
        return answer(prompt) if callable(answer) else answer


def _read_prompt(key: str, model: str, body: Any) -> Prompt:
    try:
        prompt = Prompt.read(key, model, body)
    except (AttributeError, KeyError, TypeError):
        raise errors.invalid("Invalid JSON payload received.") from None
    if not (any(prompt.parts) or prompt.inline):
        raise errors.invalid("contents is not specified")
    level = either(prompt.config.get("thinkingConfig", {}), "thinkingLevel", "thinking_level")
    if model == "gemini-3.8-flash" and str(level).upper() == "MINIMAL":
        raise errors.invalid("Thinking level MINIMAL is not supported for this model")
    if prompt.kind == "image" and model in PRICES:
        raise errors.invalid("Model does not support the requested response modalities: image")
    if prompt.schema and prompt.config.get("responseMimeType") != "application/json":
        raise errors.invalid("A response schema needs the response mime type application/json")
    return prompt


def _image(prompt: Prompt) -> Json:
    ratio = either(prompt.config.get("imageConfig", {}), "aspectRatio", "aspect_ratio") or "1:1"
    across, down = map(int, ratio.split(":"))
    data = picture(ascii(prompt.whole_text), 640, 640 * down // across)
    return {"inlineData": {"mimeType": "image/png", "data": base64.b64encode(data).decode()}}


def _price(model: str, tokens_in: int, tokens_out: int) -> Decimal:
    prices = PRICES_FROM_2027 if time.time() >= START_OF_2027 else PRICES
    price_in, price_out = map(Decimal, prices.get(model, ("0", "0")))
    return (tokens_in * price_in + tokens_out * price_out) / 1_000_000


def _describe(model: str) -> Json:
    return {"name": f"models/{model}", "displayName": model, "supportedGenerationMethods": ["generateContent"]}
