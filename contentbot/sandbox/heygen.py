"""HeyGen v3: looks, voices, and renders that finish when a test says so."""

import hmac
import math
import re
import secrets
import time
from dataclasses import dataclass, field
from typing import Any

from .service import Service, random_token
from .wire import Json, Refusal, Request, Response, json_response

DAY = 86400
MAX_SCRIPT = 5000
MAX_RUNNING = 10
_CHOICES = {
    "type": ("avatar",),
    "aspect_ratio": ("16:9", "9:16", "4:5", "5:4", "1:1", "auto"),
    "resolution": ("720p", "1080p", "4k"),
}
_TEXT_FIELDS = {*_CHOICES, "avatar_id", "script", "voice_id", "title", "callback_url", "callback_id"}
_OBJECT_FIELDS = {"voice_settings", "engine", "caption"}
# id, name, ownership, status
_LOOKS = (
    ("look_studio", "Me in the studio", "private", "completed"),
    ("look_garden", "Me in the garden", "private", "processing"),
    ("look_office", "Me in the office", "private", "pending_consent"),
    ("look_nora", "Nora at her desk", "public", "completed"),
    ("look_theo", "Theo outdoors", "public", "completed"),
)
# id, name, type, language, gender
_VOICES = (
    ("voice_mine", "My voice", "private", "English", "female"),
    ("voice_nora", "Nora", "public", "English", "female"),
    ("voice_theo", "Theo", "public", "English", "male"),
    ("voice_ines", "Inés", "public", "Spanish", "female"),
)


@dataclass(eq=False)
class Render:
    id: str
    key: str
    script: str
    look: str
    voice: str
    title: str
    body: Json = field(repr=False)
    at: float
    status: str = "pending"
    data: bytes = field(default=b"", repr=False)
    failure: str = ""


class HeyGen(Service):
    def reset(self) -> None:
        self.no_credits: set[str] = set()
        self.scoped: set[str] = set()  # keys that may not read the account
        self.unusable_voices: set[str] = set()
        self.lists_oldest_first = False  # the order is undocumented
        self.auto_finish: bytes | None = None  # if set, a render is done by the time its status is asked for
        self.url_ttl: float = 3600
        self.renders: list[Render] = []
        self.looks: list[Json] = [
            {
                "id": look_id,
                "name": name,
                "ownership": ownership,
                "status": status,
                "avatar_type": "photo_avatar" if ownership == "private" else "studio_avatar",
                "default_voice_id": "voice_mine" if ownership == "private" else look_id.replace("look", "voice"),
                "supported_api_engines": ["avatar_iii", "avatar_iv"],
                "preview_image_url": None,
            }
            for look_id, name, ownership, status in _LOOKS
        ]
        self.voices: list[Json] = [
            dict(zip(("voice_id", "name", "type", "language", "gender"), voice, strict=True)) for voice in _VOICES
        ]
        self._videos: dict[str, dict[str, Render]] = {}  # by API key, then by id
        self._revoked: set[str] = set()
        self._by_idempotency_key: dict[tuple[str, str], Render] = {}
        self._signing_key = secrets.token_bytes(16)

    def issue_key(self) -> str:
        key = "sk_V2_" + random_token(48)
        self._videos[key] = {}
        return key

    def revoke(self, key: str) -> None:
        self._revoked.add(key)

    def restore(self, key: str) -> None:
        self._revoked.discard(key)

    def finish(self, render: Render, data: bytes) -> None:
        with self.lock:
            render.status, render.data = "completed", data

    def fail(self, render: Render, message: str) -> None:
        with self.lock:
            render.status, render.failure = "failed", message

    def identify(self, request: Request) -> None:
        request.caller = request.headers.get("x-api-key")

    def handle(self, request: Request) -> Response:
        with self.lock:
            if download := re.fullmatch(r"GET /files/(\w+)\.mp4", request.line):
                return self._download(request, download[1])
            key = str(request.caller)
            if key not in self._videos or key in self._revoked:
                raise _error(401, "unauthorized", "Invalid API key.")
            return json_response(self._answer(request, key))

    def server_error(self) -> Response:
        return _error(500, "internal_error", "Something went wrong.").response

    def too_many_requests(self, seconds: float) -> Response:
        return _rate_limit(seconds).response

    def _answer(self, request: Request, key: str) -> Json:
        match request.method, request.path.split("/")[1:]:
            case "GET", ["v3", "users", "me"]:
                if key in self.scoped:
                    raise _error(403, "insufficient_api_key_scope", "This API key lacks the account:read scope.")
                wallet = {"remaining_balance": 0.0 if key in self.no_credits else 25.0, "currency": "usd"}
                return {"data": {"username": "sandbox", "billing_type": "wallet", "wallet": wallet}}
            case "GET", ["v3", "avatars", "looks"]:
                return _page(request, self.looks, 50, ("ownership", "avatar_type", "group_id"))
            case "GET", ["v3", "voices"]:
                return _page(request, self.voices, 100, ("type", "language", "gender"))
            case "POST", ["v3", "videos"]:
                return {
                    "data": {"video_id": self._create(request, key).id, "status": "waiting", "output_format": "mp4"}
                }
            case "GET", ["v3", "videos"]:
                videos = [self._describe(render) for render in self._videos[key].values()]
                return _page(request, videos if self.lists_oldest_first else videos[::-1], 100, ("title",), default=10)
            case "GET", ["v3", "videos", video_id] if video_id in self._videos[key]:
                return {"data": self._describe(self._videos[key][video_id])}
            case "DELETE", ["v3", "videos", video_id] if video_id in self._videos[key]:
                return {"data": {"id": self._videos[key].pop(video_id).id, "deleted": True}}
        raise _error(404, "not_found", "Not found.")

    def _create(self, request: Request, key: str) -> Render:
        body, idempotency_key = request.json, request.headers.get("idempotency-key")
        earlier = self._by_idempotency_key.get((key, idempotency_key))
        if earlier and time.time() - earlier.at < DAY:
            if earlier.body != body:
                raise _error(409, "conflict", "This Idempotency-Key was used with a different request.")
            return earlier
        _check_shape(body)
        look = next((look for look in self.looks if look["id"] == body["avatar_id"]), None)
        if look is None:
            raise _error(404, "not_found", "Avatar look not found.")
        if look["status"] != "completed":
            raise _invalid("avatar_id", "is not ready")
        if body.get("engine", {}).get("type", "avatar_iv") not in look["supported_api_engines"]:
            raise _invalid("engine", "is not supported by this look")
        voice = body.get("voice_id", look["default_voice_id"])
        if all(known["voice_id"] != voice for known in self.voices):
            raise _invalid("voice_id", "was not found")
        if voice in self.unusable_voices:
            raise _error(403, "voice_not_usable", "This voice cannot be used on your plan.")
        if key in self.no_credits:
            raise _error(402, "insufficient_credit", "Your wallet does not have enough credit.")
        running = sum(render.status in ("pending", "processing") for render in self._videos[key].values())
        if running >= MAX_RUNNING and self.auto_finish is None:
            raise _rate_limit(60)
        title = body.get("title", "")
        render = Render(secrets.token_hex(16), key, body["script"], look["id"], voice, title, body, time.time())
        self.renders.append(render)
        self._videos[key][render.id] = render
        if idempotency_key:
            self._by_idempotency_key[key, idempotency_key] = render
        return render

    def _describe(self, render: Render) -> Json:
        if self.auto_finish is not None and render.status in ("pending", "processing"):
            self.finish(render, self.auto_finish)
        video: Json = {"id": render.id, "title": render.title, "status": render.status, "created_at": int(render.at)}
        if render.status == "pending":
            render.status = "processing"
        elif render.status == "failed":
            video |= {"failure_code": "render_failed", "failure_message": render.failure}
        elif render.status == "completed":
            expires = str(int(time.time() + self.url_ttl))
            url = f"{self.url}/files/{render.id}.mp4?Expires={expires}&Signature={self._sign(render.id, expires)}"
            video |= {
                "video_url": url,
                "video_page_url": f"https://app.heygen.com/videos/{render.id}",
                "duration": max(1.0, round(len(render.script.split()) / 2.5, 1)),
            }
            if "caption" in render.body:
                video["captioned_video_url"] = url
        return video

    def _download(self, request: Request, video_id: str) -> Response:
        if "x-api-key" in request.headers:
            return Response(400, b"The API key must not be sent to the file host.", "text/plain")
        expires = request.query.get("Expires", "")
        if request.query.get("Signature") != self._sign(video_id, expires) or int(expires) <= time.time():
            return Response(403, b"<Error><Code>AccessDenied</Code></Error>", "application/xml")
        return Response(200, next(render.data for render in self.renders if render.id == video_id), "video/mp4")

    def _sign(self, video_id: str, expires: str) -> str:
        return hmac.digest(self._signing_key, f"{video_id} {expires}".encode(), "sha256").hex()


def _check_shape(body: Any) -> None:
    if not isinstance(body, dict):
        raise _invalid("body", "must be a JSON object")
    for name, value in body.items():
        if name not in _TEXT_FIELDS | _OBJECT_FIELDS:
            raise _invalid(name, "is an extra input, which is not permitted")
        if not isinstance(value, str if name in _TEXT_FIELDS else dict) or value not in _CHOICES.get(name, [value]):
            raise _invalid(name, "is not valid")
    for name in ("type", "avatar_id", "script"):
        if not body.get(name, "").strip():
            raise _invalid(name, "is required")
    if len(body["script"]) > MAX_SCRIPT:
        raise _invalid("script", f"may have {MAX_SCRIPT} characters at most")
    if not 0.5 <= body.get("voice_settings", {}).get("speed", 1) <= 1.5:
        raise _invalid("voice_settings.speed", "must be between 0.5 and 1.5")


def _page(request: Request, items: list[Json], most: int, filters: tuple[str, ...], default: int = 20) -> Json:
    query = dict(request.query)
    limit, token = query.pop("limit", str(default)), query.pop("token", "0")
    if not (limit.isdecimal() and 1 <= int(limit) <= most):
        raise _invalid("limit", f"must be between 1 and {most}")
    if not token.isdecimal():
        raise _invalid("token", "is not valid")
    for name, value in query.items():
        if name not in filters:
            raise _invalid(name, "is not a known parameter")
        items = [item for item in items if str(item.get(name)).lower() == value.lower()]
    end = int(token) + int(limit)
    more = end < len(items)
    return {"data": items[int(token) : end], "has_more": more, "next_token": str(end) if more else None}


def _error(status: int, code: str, message: str, **extra: str) -> Refusal:
    return Refusal(status, {"error": {"code": code, "message": message, **extra}})


def _invalid(parameter: str, problem: str) -> Refusal:
    return _error(400, "validation_error", f"{parameter} {problem}.", param=parameter)


def _rate_limit(seconds: float) -> Refusal:
    refusal = _error(429, "rate_limit_exceeded", "Too many requests.")
    refusal.response.headers["retry-after"] = str(math.ceil(seconds))
    return refusal
