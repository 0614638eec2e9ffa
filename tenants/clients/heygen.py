from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import IO, Annotated, Any, Generic, TypeVar

import httpx
from pydantic import BaseModel, Field, ValidationError

from tenants.clients.errors import NeedsUser, OutcomeUnknown, Reason, Refused, ServiceError, TryLater, quote_safely
from tenants.clients.web import http
from tenants.clients.web.deadline import Deadline
from tenants.clients.web.guarded import GuardedClient
from tenants.parsing.decoding import storable

MAX_VIDEO_BYTES = 512 * 2**20
MAX_PAGES = 10
# HeyGen allows itself two minutes to accept a render.
CREATE_TIMEOUT_FACTOR = 6


@dataclass(frozen=True)
class Choice:
    """A look or a voice."""

    id: str
    name: str


@dataclass(frozen=True)
class Render:
    video_url: str | None
    page_url: str
    failure: str | None


_Data = TypeVar("_Data")
_Id = Annotated[str, Field(pattern=r"^[!-~]{1,100}$")]
_Url = Annotated[str, Field(pattern=r"^(https?://[!-~]+)?$")]


class _Answer(BaseModel, Generic[_Data]):
    data: _Data
    has_more: bool | None = None
    next_token: str | None = None


class _Look(BaseModel):
    id: _Id
    name: str | None = None
    status: str | None = None
    supported_api_engines: list[str] | None = None


class _Voice(BaseModel):
    voice_id: _Id
    name: str | None = None
    language: str | None = None


class _Created(BaseModel):
    video_id: _Id


class _Listed(BaseModel):
    id: _Id
    title: str | None = None


class _Video(BaseModel):
    status: str
    video_url: _Url | None = None
    video_page_url: _Url | None = None
    failure_message: str | None = None


class HeyGenClient:
    def __init__(self, key: str, *, base_url: str, timeout: float, deadline: Deadline, web: GuardedClient) -> None:
        self._web = web
        self._key = key
        self._base_url = base_url
        self._timeout = timeout
        self._deadline = deadline

    def check(self) -> None:
        try:
            self._request("GET", "/v3/users/me", dict[str, Any])
        except NeedsUser as error:
            # A key that is scoped to videos may not read the account, and is valid all the same.
            if error.reason != Reason.HEYGEN_ACCESS:
                raise

    def looks(self) -> list[Choice]:
        """The user's own first, and only those ready to render."""
        return [
            Choice(look.id, storable(look.name or look.id))
            for ownership in ("private", "public")
            for look in self._request(
                "GET", "/v3/avatars/looks", list[_Look], params={"ownership": ownership, "limit": 50}
            ).data
            if look.status in (None, "completed") and "avatar_iv" in (look.supported_api_engines or ["avatar_iv"])
        ]

    def voices(self) -> list[Choice]:
        return [
            Choice(voice.voice_id, storable(", ".join(filter(None, (voice.name, voice.language)))))
            for kind in ("private", "public")
            for voice in self._request("GET", "/v3/voices", list[_Voice], params={"type": kind, "limit": 50}).data
        ]

    def create(self, *, script: str, look_id: str, voice_id: str, title: str, idempotency_key: str) -> str:
        """Within 24 hours, the same key and arguments give the first render again, unbilled."""
        body = {"type": "avatar", "avatar_id": look_id, "script": script, "title": title, "resolution": "720p"}
        if voice_id:
            body["voice_id"] = voice_id
        created = self._request("POST", "/v3/videos", _Created, writes=True, json=body, idempotency_key=idempotency_key)
        return created.data.video_id

    def find(self, title: str) -> str | None:
        query = {"title": title}
        for _ in range(MAX_PAGES):
            page = self._request("GET", "/v3/videos", list[_Listed], params=query)
            for video in page.data:
                if video.title == title:
                    return video.id
            if not (page.has_more and page.next_token):
                break
            query["token"] = page.next_token
        return None

    def status(self, video_id: str) -> Render:
        video = self._request("GET", f"/v3/videos/{video_id}", _Video).data
        failure = quote_safely(video.failure_message or "HeyGen gave no reason.", self._key)
        if video.status == "completed" and not video.video_url:
            raise TryLater("HeyGen says that the video is ready, but not where it is.")
        return Render(
            video_url=video.video_url if video.status == "completed" else None,
            page_url=video.video_page_url or "",
            failure=failure if video.status == "failed" else None,
        )

    def download(self, url: str, into: IO[bytes]) -> None:
        self._web.download(url, into, max_bytes=MAX_VIDEO_BYTES)

    def _request(
        self,
        method: str,
        path: str,
        shape: type[_Data],
        *,
        writes: bool = False,
        idempotency_key: str = "",
        **options: Any,
    ) -> _Answer[_Data]:
        headers = {"X-Api-Key": self._key} | ({"Idempotency-Key": idempotency_key} if idempotency_key else {})
        timeout = self._deadline.limit(self._timeout * (CREATE_TIMEOUT_FACTOR if writes else 1))
        url = self._base_url + path
        response = http.send("HeyGen", method, url, timeout=timeout, writes=writes, headers=headers, **options)
        body = http.json_body("HeyGen", response, writes=writes)
        if not response.is_success:
            raise self._failure(response, body)
        try:
            return _Answer[shape].model_validate(body)  # type: ignore[valid-type]
        except ValidationError:
            raise http.unanswered("HeyGen sent an answer that could not be read.", writes=writes) from None

    def _failure(self, response: httpx.Response, body: dict[str, Any]) -> ServiceError:
        status = response.status_code
        if status == 401:
            return NeedsUser("HeyGen does not accept this key. Make a new one in its API settings.", Reason.HEYGEN_KEY)
        if status == 402:
            return NeedsUser("The HeyGen API wallet is empty. Top it up at heygen.com.", Reason.HEYGEN_CREDITS)
        if status == 409:
            return OutcomeUnknown("HeyGen is still working on the first request.")
        if status == 429:
            wait = response.headers.get("retry-after", "")
            retry_at = datetime.now(UTC) + timedelta(seconds=int(wait) if wait.isdecimal() and len(wait) < 7 else 60)
            return TryLater("HeyGen is busy.", Reason.RATE_LIMIT, retry_at)
        error = body.get("error")
        said = quote_safely(error.get("message") if isinstance(error, dict) else f"error {status}", self._key)
        if status == 403:
            return NeedsUser(f"HeyGen refused: {said}", Reason.HEYGEN_ACCESS)
        return Refused(f"HeyGen refused: {said}", Reason.NOT_FOUND if status == 404 else Reason.REFUSED)
