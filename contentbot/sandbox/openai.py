"""An OpenAI-compatible server, with the habits of OpenAI, OpenRouter, DeepSeek, Mistral, Ollama or llama.cpp."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Callable
from decimal import Decimal
from typing import Any, Literal

from .gemini import simulation
from .gemini.prompt import Prompt, count_tokens
from .service import Service, random_token
from .wire import Json, Refusal, Request, Response, json_response

Flavour = Literal["openai", "openrouter", "deepseek", "mistral", "ollama", "llama.cpp"]

MODEL = "sandbox-small"
PRICE_PER_TOKEN = Decimal("0.000002")
_DEEPSEEK_MOST_TOKENS = 8192
_SKETCHED_TYPE = re.compile(r"\b(string|integer|number|boolean)\b(?!\")")
_NOT_STRICT = {"minimum", "maximum", "minLength", "maxLength", "pattern", "minItems", "maxItems", "default"}


class OpenAI(Service):
    """Ollama takes any key, and so does llama.cpp until one has been issued."""

    def reset(self) -> None:
        self.flavour: Flavour = "openai"
        self.model = MODEL
        self.context = 128_000
        self.thinking_tokens = 0
        self.has_credits = True
        self.prompts: list[Prompt] = []
        self.overflows = 0
        self.wrap: Callable[[str], str] = str  # what a model that is not held to the schema puts around its answer
        self._keys: set[str] = set()
        self._revoked: set[str] = set()
        self._bills: defaultdict[str, Decimal] = defaultdict(Decimal)
        self._scripted: deque[Any] = deque()

    @property
    def base_url(self) -> str:
        return f"{self.url}/v1"

    def issue_key(self) -> str:
        self._keys.add(key := f"sk-proj-{random_token(48)}")
        return key

    def revoke(self, key: str) -> None:
        self._revoked.add(key)

    def bill(self, key: str) -> Decimal:
        return self._bills[key]

    def script(self, *answers: Any) -> None:
        """Answers for the next writing prompts: a JSON value or raw text."""
        self._scripted.extend(answers)

    def identify(self, request: Request) -> None:
        request.caller = request.headers.get("authorization", "").removeprefix("Bearer ")

    def handle(self, request: Request) -> Response:
        if request.line != "POST /v1/chat/completions":
            raise self._error(404, f"Invalid URL ({request.line})")
        key = str(request.caller)
        is_open = self.flavour == "ollama" or (self.flavour == "llama.cpp" and not self._keys)
        if not is_open and key not in self._keys - self._revoked:
            raise self._error(401, f"Incorrect API key provided: {key[:12]}***{key[-4:]}.", code="invalid_api_key")
        if not self.has_credits:
            status = 402 if self.flavour == "openrouter" else 429
            raise self._error(status, "You exceeded your current quota.", code="insufficient_quota")
        try:
            prompt, cap = self._read(key, request.json), self._cap(request.json)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise self._error(400, "We could not parse the JSON body of your request.") from None
        may_think = not (self.flavour == "ollama" and request.json.get("reasoning_effort") == "none")
        return json_response(self._complete(self._within_context(prompt), cap, may_think=may_think))

    def server_error(self) -> Response:
        if self.flavour == "openrouter":
            return json_response({"error": {"code": 502, "message": "Provider returned error"}})
        return self._error(500, "The server had an error while processing your request.").response

    def too_many_requests(self, seconds: float) -> Response:
        response = self._error(429, "Rate limit reached.", code="rate_limit_exceeded").response
        response.headers["Retry-After"] = str(int(seconds))
        return response

    def _read(self, key: str, body: Json) -> Prompt:
        if body["model"] != self.model and self.flavour != "llama.cpp":
            raise self._error(404, f"The model `{body['model']}` does not exist.", code="model_not_found")
        system, text = (
            "\n".join(message["content"] for message in body["messages"] if message["role"] == role)
            for role in ("system", "user")
        )
        # Only this nested form constrains an answer. Any other gets prose, except from DeepSeek.
        asked = body.get("response_format", {}).get("json_schema", {})
        schema = asked.get("schema")
        if self.flavour == "deepseek":
            if asked:
                raise self._error(400, "This response_format type is unavailable now", code="invalid_request_error")
            if body.get("response_format") == {"type": "json_object"}:
                schema = _schema_in_words(system)
        if self.flavour == "openai" and schema and asked.get("strict") and (fault := _strictness_fault(schema)):
            raise self._error(400, f"Invalid schema for response_format: {fault}", param="response_format")
        return Prompt(key, body["model"], system, text.split("\n"), _first_json(text), [], {"responseSchema": schema})

    def _cap(self, body: Json) -> int:
        if self.flavour == "openai":
            for name in body.keys() & {"max_tokens", "temperature", "provider"}:
                message = f"Unsupported parameter: '{name}' is not supported with this model."
                raise self._error(400, message, code="unsupported_parameter", param=name)
        if self.flavour == "deepseek" and body.get("max_tokens", 0) > _DEEPSEEK_MOST_TOKENS:
            raise self._error(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]")
        newer = None if self.flavour == "ollama" else body.get("max_completion_tokens")
        return body.get("max_tokens") or newer or self.context

    def _within_context(self, prompt: Prompt) -> Prompt:
        if prompt.tokens <= self.context:
            return prompt
        self.overflows += 1
        if self.flavour == "ollama":
            # It keeps just over half a context.
            end = prompt.whole_text[1 - 4 * (self.context // 2 + 2) :]
            return Prompt(prompt.key, prompt.model, "", [end], None, [], prompt.config)
        if self.flavour == "llama.cpp":
            message = f"request ({prompt.tokens} tokens) exceeds the available context size ({self.context} tokens)"
            sizes: Json = {"n_prompt_tokens": prompt.tokens, "n_ctx": self.context}
            raise self._error(400, message, type="exceed_context_size_error", **sizes)
        message = f"This model's maximum context length is {self.context} tokens."
        raise self._error(400, message, code="context_length_exceeded", param="messages")

    def _complete(self, prompt: Prompt, cap: int, *, may_think: bool) -> Json:
        self.prompts.append(prompt)
        if self.flavour != "ollama":
            cap = min(cap, self.context - prompt.tokens)
        thought = min(cap, self.thinking_tokens) if may_think else 0
        whole = self.wrap(self._answer(prompt))
        text = whole[: len(whole) // 2 if "[truncate]" in prompt.whole_text else 4 * (cap - thought)]
        message: Json = {"role": "assistant", "content": text}
        if "[blocked]" in prompt.whole_text:
            message |= {"content": None, "refusal": "I can't help with that."}
        written = thought + count_tokens(text)
        usage: Json = {"prompt_tokens": prompt.tokens, "completion_tokens": written}
        if self.flavour in ("openai", "openrouter"):
            usage["completion_tokens_details"] = {"reasoning_tokens": thought}
            with self.lock:
                self._bills[prompt.key] += (cost := PRICE_PER_TOKEN * (prompt.tokens + written))
            usage |= {"cost": float(cost)} if self.flavour == "openrouter" else {}
        elif self.flavour == "mistral":
            thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm. " * thought}]}
            message["content"] = [thinking, *({"type": "text", "text": half} for half in (text[:9], text[9:]))]
        elif thought:
            message["reasoning" if self.flavour == "ollama" else "reasoning_content"] = "Hm. " * thought
        choice = {"index": 0, "message": message, "finish_reason": "stop" if text == whole else "length"}
        fingerprint = "fp_ollama" if self.flavour == "ollama" else None
        return {"model": prompt.model, "choices": [choice], "usage": usage, "system_fingerprint": fingerprint}

    def _answer(self, prompt: Prompt) -> str:
        if prompt.kind == "score" and prompt.schema:
            verdicts, wrapper = simulation.verdicts(prompt), simulation.wrapper_key(prompt)
            return json.dumps({wrapper: verdicts} if wrapper else verdicts, ensure_ascii=False)
        with self.lock:
            value = self._scripted.popleft() if self._scripted else simulation.writing(prompt)
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    def _error(self, status: int, message: str, *, code: str | None = None, **more: Any) -> Refusal:
        is_numbered = self.flavour in ("openrouter", "llama.cpp")
        error = {"message": message, "type": "invalid_request_error", "code": status if is_numbered else code}
        return Refusal(status, {"error": error | more})


def _first_json(text: str) -> Any:
    try:
        return json.JSONDecoder().raw_decode(text)[0]
    except ValueError:
        return None


def _schema_in_words(system: str) -> Json | None:
    """The shape that the instruction's last line sketches, such as `{"parts": [string]}`."""

    def schema(sketch: Any) -> Json:
        if isinstance(sketch, dict):
            return {"type": "object", "properties": {name: schema(each) for name, each in sketch.items()}}
        return {"type": "array", "items": schema(sketch[0])} if isinstance(sketch, list) else {"type": sketch}

    _, brace, sketch = system.rpartition("\n")[2].partition("{")
    return schema(json.loads(_SKETCHED_TYPE.sub(r'"\1"', brace + sketch))) if brace else None


def _strictness_fault(schema: Json, *, is_root: bool = True) -> str:
    properties = schema.get("properties", {})
    if is_root and schema.get("type") != "object":
        return "the root must be an object."
    if unsupported := schema.keys() & _NOT_STRICT:
        return f"'{min(unsupported)}' is not permitted."
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        return "'additionalProperties' must be false."
    if set(schema.get("required", ())) != set(properties):
        return "'required' must name every property."
    inner = [*properties.values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ()), schema.get("items")]
    return next(filter(None, (_strictness_fault(each, is_root=False) for each in inner if each)), "")
