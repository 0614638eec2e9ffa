"""GitHub's REST API: who a token is, and a repository's pull requests and releases."""

import math
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import unquote

from .service import Service, random_token
from .wire import Json, Refusal, Request, Response, json_response

_ROUTE = re.compile(r"/repos/([^/]+/[^/]+)(?:/(pulls|releases)|/releases/tags/(.+))?")


def _now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


@dataclass
class Repository:
    name: str
    is_private: bool
    pulls: list[Json] = field(default_factory=list)
    releases: list[Json] = field(default_factory=list)

    @property
    def owner(self) -> str:
        return self.name.partition("/")[0]

    def pull(self, title: str, body: str | None = None, *, author: str = "", outcome: str = "merged") -> None:
        """`outcome` is merged, closed or open."""
        self.pulls.append(
            {
                "number": len(self.pulls) + 1,
                "state": "open" if outcome == "open" else "closed",
                "title": title,
                "body": body,
                "user": {"login": author or self.owner},
                "created_at": _now(),
                "updated_at": _now(),
                "merged_at": _now() if outcome == "merged" else None,
            }
        )

    def release(self, tag: str, body: str | None = None, *, is_draft: bool = False) -> None:
        published_at = None if is_draft else _now()
        self.releases.append(
            {"tag_name": tag, "name": None, "body": body, "draft": is_draft, "published_at": published_at}
        )


class GitHub(Service):
    def reset(self) -> None:
        self.tokens: dict[str, str] = {}
        self._repositories: dict[str, Repository] = {}

    def issue_token(self, login: str) -> str:
        token = f"ghp_{random_token(36)}"
        self.tokens[token] = login
        return token

    def repository(self, name: str, *, is_private: bool = False) -> Repository:
        """A private one is seen only with its owner's tokens."""
        return self._repositories.setdefault(name.lower(), Repository(name, is_private))

    def identify(self, request: Request) -> None:
        request.caller = self.tokens.get(request.headers.get("authorization", "").removeprefix("Bearer "))

    def handle(self, request: Request) -> Response:
        if not request.headers.get("user-agent"):
            raise _refusal(403, "Please make sure your request has a User-Agent header")
        if request.caller is None and ("authorization" in request.headers or request.path == "/user"):
            raise _refusal(401, "Bad credentials")
        if request.line == "GET /user":
            return json_response({"login": request.caller})
        with self.lock:
            route = _ROUTE.fullmatch(request.path) if request.method == "GET" else None
            found = self._repositories.get(route[1].lower()) if route else None
            if not route or not found or (found.is_private and found.owner != request.caller):
                raise _refusal(404, "Not Found")
            return json_response(_view(found, route[2], route[3], request.query))

    def server_error(self) -> Response:
        return json_response({"message": "Server Error"}, 502)

    def too_many_requests(self, seconds: float) -> Response:
        message = "You have exceeded a secondary rate limit."
        return json_response({"message": message}, 403, {"retry-after": str(math.ceil(seconds))})


def _view(repository: Repository, listing: str | None, tag: str | None, query: dict[str, str]) -> Json | list[Json]:
    if tag:
        for release in repository.releases:
            if release["tag_name"] == unquote(tag) and not release["draft"]:
                return release
        raise _refusal(404, "Not Found")
    if listing is None:
        return {"full_name": repository.name, "private": repository.is_private}
    rows = repository.releases[::-1]
    if listing == "pulls":
        order = query.get("sort", "created")
        rows = [pull for pull in repository.pulls if query.get("state", "open") in (pull["state"], "all")]
        rows.sort(key=lambda pull: (pull[f"{order}_at"], pull["number"]))
        if query.get("direction", "desc" if order == "created" else "asc") == "desc":
            rows.reverse()
    size = min(int(query.get("per_page", 30)), 100)
    return rows[(int(query.get("page", 1)) - 1) * size :][:size]


def _refusal(status: int, message: str) -> Refusal:
    return Refusal(status, {"message": message, "status": str(status)})
