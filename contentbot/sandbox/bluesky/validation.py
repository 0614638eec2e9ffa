"""What the PDS demands of a record: the lexicons' rules, and blobs that it holds."""

import re
from collections.abc import Iterator
from typing import Any

import regex

from ..wire import Json, Refusal
from .call import error
from .models import GATE, POST, THREAD_GATE, User

_TID = re.compile(r"[2-7a-j][2-7a-z]{12}")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")
_CID = re.compile(r"b[a-z2-7]{58}")
_LANGUAGE = re.compile(r"[a-z]{2,3}(-[A-Za-z0-9]+)*")
_URI = re.compile(r"\w+:\S+")
_AT_URI = re.compile(r"at://\S+")
_EMBED, _FACET = "app.bsky.embed", "app.bsky.richtext.facet"


def check_record(user: User, collection: str, rkey: str, record: Json) -> None:
    if record.setdefault("$type", collection) != collection:
        raise error(f"Invalid $type: expected {collection}, got {record['$type']}")
    if collection.startswith("app.bsky.feed."):
        if not _TID.fullmatch(rkey):
            raise error(f"Invalid record key for {collection}: Invalid TID string")
        _string(record.get("createdAt"), shape=_TIME)
    try:
        if collection == POST:
            _post(record)
        elif collection in (GATE, THREAD_GATE):
            _string(record["post"], shape=_AT_URI)
            for rule in _array(record.get("embeddingRules" if collection == GATE else "allow", []), 5):
                _string(rule["$type"])
    except (KeyError, TypeError, AttributeError) as problem:
        raise _invalid(f"Missing or mistyped key {problem}") from None
    for blob in blobs_in(record):
        held = user.blobs.get(blob["ref"]["$link"])
        if not held:
            raise error(f"Could not find blob: {blob['ref']['$link']}", "BlobNotFound")
        if blob["mimeType"] != held.mime:
            raise error("Referenced Mimetype does not match stored blob", "InvalidMimeType")
        if blob["size"] != len(held.data):
            raise error("Referenced Size does not match stored blob", "InvalidSize")


def blobs_in(value: Any) -> Iterator[Json]:
    if isinstance(value, dict) and value.get("$type") == "blob":
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from blobs_in(each)


def _post(record: Json) -> None:
    _string(record["text"], size=3000, graphemes=300)
    for language in _array(record.get("langs", []), 3):
        _string(language, shape=_LANGUAGE)
    for facet in record.get("facets", []):
        if min(facet["index"]["byteStart"], facet["index"]["byteEnd"]) < 0:
            raise _invalid("integer too small")
        for feature in facet["features"]:
            if feature["$type"] == f"{_FACET}#link":
                _string(feature["uri"], shape=_URI)
            elif feature["$type"] == f"{_FACET}#mention":
                _string(feature["did"], shape=re.compile(r"did:[a-z]+:\S+"))
            elif feature["$type"] == f"{_FACET}#tag":
                _string(feature["tag"], size=640, graphemes=64)
    if "reply" in record:
        _reference(record["reply"]["root"])
        _reference(record["reply"]["parent"])
    if "embed" in record:
        _embed(record["embed"])


def _embed(embed: Json) -> None:
    match embed["$type"].removeprefix(f"{_EMBED}."):
        case "images":
            for image in _array(embed["images"], 4):
                _string(image["alt"])
                _blob(image["image"], "image/", 2_000_000)
                _shape(image)
        case "video":
            _blob(embed["video"], "video/mp4", 300_000_000)
            _string(embed.get("alt", ""), size=10_000, graphemes=1000)
            _shape(embed)
        case "external":
            card = embed["external"]
            _string(card["uri"], shape=_URI)
            _string(card["title"])
            _string(card["description"])
            if "thumb" in card:
                _blob(card["thumb"], "image/", 1_000_000)
        case "record":
            _reference(embed["record"])
        case "recordWithMedia":
            _reference(embed["record"]["record"])
            _embed(embed["media"])


def _string(value: Any, *, size: int = 10**6, graphemes: int = 0, shape: re.Pattern[str] | None = None) -> None:
    if not isinstance(value, str) or (shape and not shape.fullmatch(value)):
        raise _invalid(f"Invalid value {value!r}")
    if len(value.encode()) > size:
        raise _invalid(f"string too big (maximum {size}, got {len(value.encode())})")
    if graphemes and (count := len(regex.findall(r"\X", value))) > graphemes:
        raise _invalid(f"grapheme too big (maximum {graphemes}, got {count})")


def _array(values: list[Any], most: int) -> list[Any]:
    if len(values) > most:
        raise _invalid(f"array too big (maximum {most}, got {len(values)})")
    return values


def _blob(blob: Json, mime: str, most: int) -> None:
    _string(blob["ref"]["$link"], shape=_CID)
    if blob["$type"] != "blob" or not blob["mimeType"].startswith(mime):
        raise _invalid(f"Expected a blob of {mime}")
    if blob["size"] > most:
        raise _invalid(f"blob too big (maximum {most}, got {blob['size']})")


def _shape(media: Json) -> None:
    if "aspectRatio" in media and min(media["aspectRatio"]["width"], media["aspectRatio"]["height"]) < 1:
        raise _invalid("integer too small")


def _reference(reference: Json) -> None:
    _string(reference["uri"], shape=_AT_URI)
    _string(reference["cid"], shape=_CID)


def _invalid(why: str) -> Refusal:
    return error(f"Invalid record: {why}")
