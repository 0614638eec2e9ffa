"""The media endpoints."""

import base64
import re
import struct
import time
from typing import Any

from ..pictures import dimensions, frame_count, image_type
from ..wire import Json, Refusal
from . import billing
from .call import Call, as_id, checked_object
from .models import Media
from .problems import invalid

MB = 1024 * 1024
MAX_BYTES = {"tweet_image": 5 * MB, "tweet_gif": 15 * MB, "tweet_video": 512 * MB, "amplify_video": 512 * MB}
MAX_SEGMENT = 5_000_000
MAX_ALT_TEXT = 1000
_VIDEO_TYPES = ("video/mp4", "video/webm", "video/mp2t", "video/quicktime")
MEDIA_TYPES = {
    "tweet_image": ("image/jpeg", "image/png", "image/webp", "image/gif"),
    "tweet_gif": ("image/gif",),
    "tweet_video": _VIDEO_TYPES,
    "amplify_video": _VIDEO_TYPES,
}


def upload(call: Call) -> Json:
    data, category = _file_and_field(call, "media_category")
    if category not in ("tweet_image", "tweet_gif"):
        raise invalid("Only an image can be uploaded in one request", media_category=category)
    _check(category, image_type(data), len(data))
    if _is_oversized_gif(data):
        raise invalid("The GIF has too many pixels or frames.")
    return _describe(call, call.world.add_media(call.user, category, data))


def initialize(call: Call) -> Json:
    types = {"media_type": str, "total_bytes": int, "media_category": str}
    body = checked_object(call.request.json, types, required=types)
    _check(body["media_category"], body["media_type"], body["total_bytes"])
    media = call.world.add_media(call.user, body["media_category"])
    media.state, media.total_bytes = "uploading", body["total_bytes"]
    return _describe(call, media)


def append(call: Call) -> Json:
    data, index = _file_and_field(call, "segment_index")
    if len(data) > MAX_SEGMENT:
        raise Refusal(413)
    media = _own_media(call, call.path_id)
    if not (str(index).isdecimal() and int(index) <= 999):
        raise invalid("$.segment_index: must be between 0 and 999", segment_index=index)
    if media.state != "uploading":
        raise invalid("The upload has already been finalized.")
    media.segments[int(index)] = data
    return {"data": {"expires_at": int(media.expires_at * 1000)}}


def finalize(call: Call) -> Json:
    world, media = call.world, _own_media(call, call.path_id)
    if media.state == "uploading":
        data = b"".join(media.segments.get(index, b"") for index in range(len(media.segments)))
        if len(data) != media.total_bytes:
            raise invalid("Segments do not add up to provided total file size.")
        if media.kind != "video":
            _check(media.category, image_type(data), len(data))
        media.data, media.segments = data, {}
        media.polls_left = 0 if media.kind == "photo" else world.media_processing_polls
        media.state = "pending" if media.polls_left else _outcome(call, media)
    call.account.charge(billing.MEDIA_FINALIZE)
    return _describe(call, media, with_progress=media.state != "succeeded")


def status(call: Call) -> Json:
    call.choices("command", frozenset({"STATUS"}))
    media = _own_media(call, as_id("media_id", call.required("media_id")))
    if media.state == "uploading":
        raise invalid("The upload has not been finalized.")
    if media.polls_left:
        media.polls_left -= 1
        media.state = "in_progress" if media.polls_left else _outcome(call, media)
    return _describe(call, media, with_progress=True)


def metadata(call: Call) -> Json:
    body = checked_object(call.request.json, {"id": str, "metadata": dict}, ["id", "metadata"])
    alt_text = checked_object(body["metadata"], {"alt_text": dict}, ["alt_text"], "$.metadata")["alt_text"]
    text = checked_object(alt_text, {"text": str}, ["text"], "$.metadata.alt_text")["text"]
    if len(text) > MAX_ALT_TEXT:
        raise invalid(f"$.metadata.alt_text.text: may only be {MAX_ALT_TEXT} characters long")
    _own_media(call, as_id("id", body["id"])).alt_text = text
    call.account.charge(billing.MEDIA_METADATA)
    return {"data": {"id": body["id"], "associated_metadata": body["metadata"]}}


def _file_and_field(call: Call, name: str) -> tuple[bytes, Any]:
    request = call.request
    if request.json is None:
        parts = request.form | {key: file.data for key, file in request.uploads.items()}
        body = checked_object(parts, {"media": bytes, name: str}, ["media", name])
        return body["media"], body[name]
    body = checked_object(request.json, {"media": str, name: int if name == "segment_index" else str}, ["media", name])
    try:
        return base64.b64decode(body["media"], validate=True), body[name]
    except ValueError:
        raise invalid("$.media: is not valid base64") from None


def _check(category: str, media_type: str | None, size: int) -> None:
    if category not in MAX_BYTES:
        raise invalid(f"$.media_category: does not have a value in {sorted(MAX_BYTES)}", media_category=category)
    if media_type not in MEDIA_TYPES[category]:
        raise invalid("media type unrecognized.")
    if size <= 0:
        raise invalid("The file is empty.")
    if size > MAX_BYTES[category]:
        raise invalid(f"File size exceeds {MAX_BYTES[category]} bytes.")


def _own_media(call: Call, media_id: int) -> Media:
    media = call.world.media.get(media_id)
    if media is None or media.owner is not call.user or media.expires_at <= time.time():
        raise invalid("Invalid media id.", media_id=media_id)
    return media


def _outcome(call: Call, media: Media) -> str:
    is_oversized = _is_oversized_gif(media.data) or _is_oversized_video(media)
    return "failed" if is_oversized or (call.world.media_fails and media.kind != "photo") else "succeeded"


def _is_oversized_gif(data: bytes) -> bool:
    if image_type(data) != "image/gif":
        return False
    (width, height), frames = dimensions(data), frame_count(data)
    return frames > 1 and (width > 1280 or height > 1080 or frames > 350 or width * height * frames > 300_000_000)


def _is_oversized_video(media: Media) -> bool:
    """Judge by the H.264 sample entry: 1080p for subscribers, and 720p for others."""
    entry = re.search(rb"stsd.{12}avc1.{24}(....)", media.data, re.DOTALL) if media.kind == "video" else None
    if not entry:
        return False
    short, long = sorted(struct.unpack(">HH", entry[1]))
    return (long > 1920 or short > 1080) if media.owner.premium else (long > 1280 or short > 720)


def _describe(call: Call, media: Media, with_progress: bool = False) -> Json:
    data: Json = {
        "id": str(media.id),
        "media_key": media.key,
        "expires_after_secs": round(media.expires_at - time.time()),
    }
    if media.data:
        data["size"] = len(media.data)
    if with_progress:
        progress: Json = {"state": media.state}
        data["processing_info"] = progress
        if media.state == "failed":
            progress["error"] = {"code": 1, "name": "InvalidMedia", "message": "Invalid or Unsupported media"}
        elif media.polls_left:
            progress["check_after_secs"] = call.world.media_check_after
    return {"data": data}
