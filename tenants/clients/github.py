"""GitHub's REST API, with one user's token. What it returns may be private, and is theirs alone."""

from datetime import UTC, datetime
from typing import Any, TypeVar
from urllib.parse import quote

from pydantic import AwareDatetime, BaseModel, TypeAdapter, ValidationError

from tenants.clients.errors import NeedsUser, Reason, Refused, TryLater
from tenants.clients.web.guarded import GuardedClient, Reply

T = TypeVar("T")

_PAGE = 100
_MAX_PAGES = 5
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_NEVER = datetime.min.replace(tzinfo=UTC)


class User(BaseModel):
    login: str


class Repository(BaseModel):
    private: bool


class PullRequest(BaseModel):
    title: str
    body: str | None = None
    user: User | None = None
    updated_at: AwareDatetime
    merged_at: AwareDatetime | None = None


class Release(BaseModel):
    tag_name: str
    name: str | None = None
    body: str | None = None
    published_at: AwareDatetime | None = None  # a draft has none

    @property
    def title(self) -> str:
        name = self.name or ""
        return name if self.tag_name.removeprefix("v") in name else f"{self.tag_name} {name}".strip()


class GitHubClient:
    def __init__(self, token: str, *, base_url: str, web: GuardedClient) -> None:
        self._headers = _HEADERS | {"Authorization": f"Bearer {token}"}
        self._base_url = base_url
        self._web = web

    def login(self) -> str:
        return self._get("/user", User).login

    def is_private(self, repository: str) -> bool:
        return self._get(f"/repos/{repository}", Repository).private

    def merged(self, repository: str, *, after: datetime, until: datetime) -> list[PullRequest]:
        """List the pull requests merged in that time. They cannot be asked for by it, only by their last change."""
        closed: list[PullRequest] = []
        query = {"state": "closed", "sort": "updated", "direction": "desc", "per_page": _PAGE}
        for number in range(1, _MAX_PAGES + 1):
            closed += (page := self._get(f"/repos/{repository}/pulls", list[PullRequest], **query, page=number))
            if len(page) < _PAGE or page[-1].updated_at <= after:
                break
        return [pull for pull in reversed(closed) if after < (pull.merged_at or _NEVER) <= until]

    def releases(self, repository: str, *, after: datetime, until: datetime) -> list[Release]:
        latest = self._get(f"/repos/{repository}/releases", list[Release], per_page=_PAGE)
        return [release for release in reversed(latest) if after < (release.published_at or _NEVER) <= until]

    def release(self, repository: str, tag: str) -> Release:
        return self._get(f"/repos/{repository}/releases/tags/{quote(tag, safe='')}", Release)

    def _get(self, path: str, answer: type[T], **query: Any) -> T:
        reply = self._web.send("GET", self._base_url + path, is_secret=True, headers=self._headers, params=query)
        # A repository that was renamed. The token follows only to the same server.
        if reply.status == 301 and (moved := reply.headers.get("location", "")).startswith(f"{self._base_url}/"):
            reply = self._web.send("GET", moved, is_secret=True, headers=self._headers)
        _require_success(reply)
        try:
            return TypeAdapter(answer).validate_json(reply.body)
        except ValidationError:
            raise TryLater("GitHub sent an answer that could not be read.") from None


def _require_success(reply: Reply) -> None:
    is_limited = reply.headers.get("x-ratelimit-remaining") == "0" or "retry-after" in reply.headers
    if reply.status == 401:
        raise NeedsUser("GitHub does not accept this token. It may have expired: make a new one.", Reason.GITHUB_KEY)
    if reply.status == 429 or (reply.status == 403 and is_limited):
        raise TryLater("GitHub asks for fewer requests.", Reason.RATE_LIMIT, reply.retry_at)
    if reply.status in (403, 404):
        raise Refused(
            "GitHub shows your token nothing there. It must be able to read Contents and Pull requests.",
            Reason.NOT_FOUND,
        )
    if not reply.is_success:
        raise TryLater(f"GitHub is having trouble (error {reply.status}).")
