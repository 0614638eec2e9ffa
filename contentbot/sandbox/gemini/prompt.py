"""A generateContent request, taken apart."""

import json
import math
from dataclasses import dataclass
from typing import Any

from ..wire import Json

TOKENS_PER_ATTACHMENT = 258


@dataclass
class Prompt:
    key: str
    model: str
    system: str
    parts: list[str]
    data: Any  # the first text part as JSON, or None
    inline: list[str]
    config: Json

    @classmethod
    def read(cls, key: str, model: str, body: Json) -> "Prompt":
        parts = [part for content in body["contents"] for part in content["parts"]]
        texts = [part["text"] for part in parts if "text" in part]
        attachments = [blob for part in parts if (blob := either(part, "inlineData", "inline_data"))]
        system = "\n".join(part["text"] for part in body.get("systemInstruction", {}).get("parts", []))
        try:
            data = json.loads(texts[0])
        except (IndexError, ValueError):
            data = None
        mime_types = [either(blob, "mimeType", "mime_type") for blob in attachments]
        return cls(key, model, system, texts, data, mime_types, body.get("generationConfig", {}))

    @property
    def schema(self) -> Json | None:
        return either(self.config, "responseSchema", "responseJsonSchema")

    @property
    def kind(self) -> str:
        if "IMAGE" in self.config.get("responseModalities", ()):
            return "image"
        if isinstance(self.data, list) and all(isinstance(i, dict) and {"id", "text"} <= i.keys() for i in self.data):
            return "score"
        return "write"

    @property
    def whole_text(self) -> str:
        return "\n".join([self.system, *self.parts])

    @property
    def tokens(self) -> int:
        return count_tokens(self.whole_text) + TOKENS_PER_ATTACHMENT * len(self.inline)


def count_tokens(text: str) -> int:
    return math.ceil(len(text) / 4)


def either(values: Json, *spellings: str) -> Any:
    """Google takes camelCase and snake_case alike, and its SDK sends a mixture."""
    return next((values[name] for name in spellings if name in values), None)
