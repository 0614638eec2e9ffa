"""The schema that is sent and the completion that comes back."""

import json
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    Field,
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from tenants.clients.llm.openai.answers import find_answer, has_thought

T = TypeVar("T")


def _or_none(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """An odd figure is no reason to throw away an answer that has been paid for."""
    try:
        return validate(value)
    except ValidationError:
        return None


_Count = Annotated[Annotated[int, Field(ge=0, lt=10**9)] | None, WrapValidator(_or_none)]
_MAX_BATCH_STRING = 140
_Dollars = Annotated[Annotated[Decimal, Field(ge=0, lt=10**5)] | None, WrapValidator(_or_none)]


class _Details(BaseModel):
    reasoning_tokens: _Count = None
    cached_tokens: _Count = None
    upstream_inference_cost: _Dollars = None


_AnyDetails = Annotated[_Details | None, WrapValidator(_or_none)]


class Tokens(BaseModel):
    prompt_tokens: _Count = None
    completion_tokens: _Count = None
    total_tokens: _Count = None
    prompt_tokens_details: _AnyDetails = None
    completion_tokens_details: _AnyDetails = None
    cost: _Dollars = None
    cost_details: _AnyDetails = None
    is_byok: Any = None

    @property
    def read(self) -> int:
        return self.prompt_tokens or 0

    @property
    def cached(self) -> int:
        return (self.prompt_tokens_details or _Details()).cached_tokens or 0

    @property
    def written(self) -> int:
        """Some servers count thoughts, which are billed as output, only in the total."""
        return max(self.completion_tokens or 0, (self.total_tokens or 0) - self.read)

    @property
    def dollars(self) -> Decimal | None:
        """With the user's own key for a provider, OpenRouter's `cost` is only its fee."""
        upstream = self.cost_details and self.cost_details.upstream_inference_cost
        return (self.cost or 0) + upstream if self.is_byok and upstream else self.cost


class Error(BaseModel):
    message: Any = ""
    code: Any = None
    type: Any = None
    param: Any = None
    n_ctx: _Count = None
    n_prompt_tokens: _Count = None


class Message(BaseModel):
    content: str | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None

    @model_validator(mode="before")
    @classmethod
    def _join_chunks(cls, message: Any) -> Any:
        """Mistral may give the content as a list of chunks, of which some are thoughts."""
        if not isinstance(message, dict) or not isinstance(message.get("content"), list):
            return message
        chunks = [chunk for chunk in message["content"] if isinstance(chunk, dict)]
        text = "".join(str(chunk.get("text") or "") for chunk in chunks if chunk.get("type") == "text")
        return {"reasoning": any(chunk.get("type") == "thinking" for chunk in chunks), **message, "content": text}


class Choice(BaseModel):
    message: Message = Message()
    finish_reason: str | None = None
    error: Error | None = None


class Completion(BaseModel):
    choices: list[Choice] | None = None
    usage: Tokens | None = None
    error: Error | str | None = None
    message: Any = None  # where some servers put an error's words
    system_fingerprint: Any = None
    timings: Any = None  # sent by llama.cpp alone

    @classmethod
    def read(cls, body: Any) -> "Completion":
        try:
            # Google's errors come in a list.
            return cls.model_validate(body[0] if isinstance(body, list) and body else body)
        except ValidationError:
            return cls()

    @property
    def failure(self) -> Error | None:
        error = self.error or (self.choices and self.choices[0].error) or None
        return Error(message=error) if isinstance(error, str) else error

    @property
    def is_from_ollama(self) -> bool:
        return self.system_fingerprint == "fp_ollama"

    @property
    def shows_reasoning(self) -> bool:
        details = self.usage and self.usage.completion_tokens_details
        message = self.choices[0].message if self.choices else Message()
        in_content = has_thought(message.content or "")
        return bool(
            message.reasoning or message.reasoning_content or in_content or (details and details.reasoning_tokens)
        )


def parse_answer(content: str, answer: type[T]) -> T | None:
    return find_answer(content, _adapter(answer))  # type: ignore[arg-type]


@cache
def strict_schema(answer: type, *, with_counts: bool = False) -> dict[str, Any]:
    """With every property required, no others allowed, and none of the keywords that strict servers refuse.

    `with_counts` keeps the lengths of lists, for a server that enforces them.
    """
    schema = _adapter(answer).json_schema()

    def strict(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            return strict(schema["$defs"][node["$ref"].rpartition("/")[2]])
        if "anyOf" in node:
            return {"anyOf": [strict(option) for option in node["anyOf"]]}
        if "items" in node:
            counts = {name: value for name, value in node.items() if with_counts and name in ("minItems", "maxItems")}
            return {"type": "array", "items": strict(node["items"]), **counts}
        if "properties" in node:
            fields = {name: strict(field) for name, field in node["properties"].items()}
            return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        return {keyword: node[keyword] for keyword in ("type", "enum") if keyword in node}

    return strict(schema)


def bound_to_batch(schema: dict[str, Any], items: int) -> None:
    """Hold a list that answers a batch by id to one short answer an item. A small model would go on until cut off."""
    for field in schema.get("properties", {}).values():
        if "id" in (members := field.get("items", {}).get("properties", {})):
            field.update(minItems=items, maxItems=items)
            for member in members.values():
                for option in member.get("anyOf", [member]):
                    if option.get("type") == "string":
                        option["maxLength"] = _MAX_BATCH_STRING


def shape_in_words(answer: type) -> str:
    """For the servers that take a schema as a hint at most."""

    def sketch(node: dict[str, Any]) -> str:
        if "properties" in node:
            fields = (f"{json.dumps(name)}: {sketch(field)}" for name, field in node["properties"].items())
            return f"{{{', '.join(fields)}}}"
        if "items" in node:
            return f"[{sketch(node['items'])}]"
        return sketch(node["anyOf"][0]) if "anyOf" in node else node["type"]

    return f"Answer in JSON alone, shaped as {sketch(strict_schema(answer))}"


@cache
def _adapter(answer: type) -> TypeAdapter[Any]:
    return TypeAdapter(answer)
