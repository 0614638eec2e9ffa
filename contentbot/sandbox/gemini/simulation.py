"""Deterministic answers that have the right shape. No model is involved."""

import random
import re
from typing import Any

from ..wire import Json
from .prompt import Prompt, either

_SCORE = re.compile(r"\[score (-?\d+)\]")
_STORY = re.compile(r"\[story ([^\]]+)\]")
_SUBSTANCE = re.compile(
    r"\b(launch|releas|announc|ship|open.source|research|paper|benchmark|stud(?=y|ies)|result|data|lesson|learn"
    r"|model|faster|cheaper|measur|postmortem|pricing|why|how)"
)
_CHATTER = re.compile(r"\b(gm|giveaway|airdrop|lol|lunch|coffee|weekend|follow me|discount)\b")
_NOT_WORDS = re.compile(r"\[[^\]]*\]|\S+\.\w\S*|[@#$]\w+")
_OPENINGS = (
    "“{}” is the part worth a second look.",
    "Still thinking about “{}”.",
    "The detail that matters here: “{}”.",
    "Easy to scroll past “{}”.",
    "A lot follows from “{}”.",
)
_ENDINGS = (
    "The second-order effects will be the real story.",
    "I would like to see the numbers in six months.",
    "Small teams stand to gain the most.",
    "What would it take to prove this wrong?",
    "The hard part is doing it every day.",
)


def verdicts(prompt: Prompt) -> list[Json]:
    root = prompt.schema or {}
    wrapper = wrapper_key(prompt)
    array = _resolve(root["properties"][wrapper] if wrapper else root, root)
    properties = _resolve(array.get("items", {}), root).get("properties", {})
    answers = []
    for item in prompt.data:
        text = str(item["text"])
        score, why = _score(text)
        verdict = {"id": item["id"], "score": score, "reason": f"Simulated score: {why}."}
        if "story" in properties:
            verdict["story"] = (_STORY.findall(text) or [""])[-1]
        answers.append(
            {name: _fill(schema, name, prompt, name) for name, schema in properties.items() if name not in verdict}
            | verdict
        )
    return answers


def wrapper_key(prompt: Prompt) -> str | None:
    """The property that holds the verdicts, if the schema wants an object around them."""
    root = prompt.schema or {}
    arrays = (name for name, schema in root.get("properties", {}).items() if _type(_resolve(schema, root)) == "array")
    return next(arrays, None)


def writing(prompt: Prompt) -> Any:
    return _fill(prompt.schema, "text", prompt, "") if prompt.schema else _line(prompt, "")


def _score(text: str) -> tuple[int, str]:
    if marked := _SCORE.findall(text):
        return int(marked[-1]), "set by a marker in the post"
    if _CHATTER.search(text.lower()):
        return 2, "reads as small talk"
    signals = len(set(_SUBSTANCE.findall(text.lower()))) + bool(re.search(r"\d", text)) + ("?" in text)
    if signals < 2:
        return 3 + 2 * signals, "little here to answer"
    return min(9, 5 + signals), "a concrete claim that invites an answer"


def _fill(schema: Json, name: str, prompt: Prompt, path: str) -> Any:
    schema = _resolve(schema, prompt.schema or {})
    if schema.get("enum"):
        return schema["enum"][0]
    match _type(schema):
        case "object":
            return {key: _fill(sub, key, prompt, f"{path}/{key}") for key, sub in schema.get("properties", {}).items()}
        case "array":
            least = int(either(schema, "minItems", "min_items") or 0)
            most = int(either(schema, "maxItems", "max_items") or max(least, 3))
            return [
                _fill(schema.get("items", {}), name, prompt, f"{path}/{n}") for n in range(min(most, max(least, 3)))
            ]
        case "integer" | "number":
            return int(schema.get("minimum", 1))
        case "boolean":
            return False
    if name.removesuffix("s") in ("text", "script", "part", "post", "draft", "take"):
        text = _line(prompt, path)
    else:
        text = f"Simulated {name.replace('_', ' ')}: {_phrase(prompt, random.Random(path), 4)}"
    return text[: int(either(schema, "maxLength", "max_length") or len(text))]


def _line(prompt: Prompt, path: str) -> str:
    dice = random.Random(ascii((prompt.whole_text, path)))
    opening = dice.choice(_OPENINGS).format(_phrase(prompt, None, 8))
    # The number keeps two different prompts from giving one text, which X would refuse as a duplicate.
    return f"{opening} {dice.choice(_ENDINGS)} (simulated take {dice.randrange(1000, 10000)})"


def _phrase(prompt: Prompt, dice: random.Random | None, length: int) -> str:
    data = prompt.data if isinstance(prompt.data, dict) else {}
    source = data.get("source")
    subject = (source.get("text") if isinstance(source, dict) else source) or data.get("draft") or data.get("topic")
    text = " ".join(_strings(subject or data or prompt.parts))
    words = re.findall(r"\w[\w'’%-]*", _NOT_WORDS.sub(" ", text))
    start = dice.randrange(max(1, len(words) - length)) if dice else 0
    return " ".join(words[start : start + length])[:60].strip() or "this"


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    return [value] if isinstance(value, str) else []


def _resolve(schema: Json, root: Json) -> Json:
    if "$ref" in schema:
        return _resolve(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if options := either(schema, "anyOf", "any_of"):
        return _resolve(next(option for option in options if _type(option) != "null"), root)
    return schema


def _type(schema: Json) -> str:
    declared = schema.get("type", "string")
    return (declared[0] if isinstance(declared, list) else declared).lower()
