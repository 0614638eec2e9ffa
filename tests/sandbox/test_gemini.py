import json
from decimal import Decimal

import pytest
from google import genai
from google.genai import errors, types
from pydantic import BaseModel

LITE = "gemini-3.5-flash-lite"


class Verdict(BaseModel):
    id: str
    score: int
    reason: str
    story: str


class Draft(BaseModel):
    text: str
    topics: list[str]


@pytest.fixture
def key(sb):
    return sb.gemini.issue_key()


@pytest.fixture
def models(sb, key):
    options = types.HttpOptions(base_url=sb.gemini.url, api_version="v1", timeout=10_000)
    with genai.Client(api_key=key, vertexai=False, http_options=options) as client:
        yield client.models


def ask(models, data, schema, *attachments):
    config = types.GenerateContentConfig(response_mime_type="application/json", response_schema=schema)
    return models.generate_content(model=LITE, contents=[json.dumps(data), *attachments], config=config)


def test_scoring_follows_markers_and_is_billed(sb, key, models):
    answer = ask(models, [{"id": "1", "text": "[score 2] [score 9] [story mars]"}], list[Verdict])
    assert [(verdict.id, verdict.score, verdict.story) for verdict in answer.parsed] == [("1", 9, "mars")]
    usage = answer.usage_metadata
    written = usage.candidates_token_count + usage.thoughts_token_count
    assert sb.gemini.bill(key) == (usage.prompt_token_count * Decimal("0.30") + written * Decimal("2.50")) / 10**6
    assert ask(models, [{"id": "1", "text": "[blocked]"}], list[Verdict]).prompt_feedback.block_reason
    assert ask(models, [{"id": "1", "text": "[truncate]"}], list[Verdict]).parsed is None


def test_writing_is_scripted_or_fills_the_schema(sb, models):
    sb.gemini.script({"text": "Scripted", "topics": []})
    source = {"source": {"text": "Rockets land now, says @bob at example.com"}}
    assert ask(models, source, Draft).parsed.text == "Scripted"
    text = ask(models, source, Draft, types.Part.from_bytes(data=b"ogg", mime_type="audio/ogg")).parsed.text
    assert "Rockets" in text and "@" not in text and ".com" not in text and len(text) < 200
    assert (sb.gemini.prompts[-1].kind, sb.gemini.prompts[-1].inline) == ("write", ["audio/ogg"])


def test_an_image_is_a_png(models):
    config = types.GenerateContentConfig(response_modalities=["IMAGE"], image_config={"aspect_ratio": "16:9"})
    answer = models.generate_content(model="gemini-nano-banana-2.1", contents="hills", config=config)
    assert answer.parts[0].inline_data.data.startswith(b"\x89PNG")


def test_keys_in_trouble(sb, key, models):
    for trouble, words in [("revoke", "API_KEY_INVALID"), ("suspend", key), ("exhaust", "PerDay")]:
        getattr(sb.gemini, trouble)(key)
        with pytest.raises(errors.ClientError, match=words):
            ask(models, {}, Draft)
        sb.gemini.restore(key)
    assert models.get(model=LITE).name == f"models/{LITE}"
    with pytest.raises(errors.ClientError, match="not found"):
        models.get(model="gemini-2.0-flash")
