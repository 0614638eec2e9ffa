"""The door to a Mastodon server: routing, logins, rate limits, and whether strangers may read."""

import re
import time
from collections.abc import Callable
from typing import NamedTuple

from ..pictures import picture
from ..wire import Refusal, Request, Response, json_response
from . import instance, posting, reading, sign_in, uploads
from .call import Call, not_found
from .models import Token
from .views import iso_time
from .world import World


class Limit(NamedTuple):
    name: str
    calls: int
    seconds: int


class Endpoint(NamedTuple):
    answer: Callable[[Call], Response]
    scope: str = ""  # that a token must have; without one, anybody may call
    limit: Limit | None = None  # of its own, besides the general one


_GENERAL = Limit("api", 300, 300)
_PAGING = Limit("paging", 300, 900)
ENDPOINTS = {
    r"GET /api/v1/accounts/lookup": Endpoint(reading.lookup),
    r"GET /api/v1/accounts/verify_credentials": Endpoint(sign_in.verify_credentials, "read:accounts"),
    r"GET /api/v1/accounts/(\d+)": Endpoint(reading.account),
    r"GET /api/v1/accounts/(\d+)/statuses": Endpoint(reading.statuses),
    r"GET /api/v1/accounts/(\d+)/following": Endpoint(reading.following),
    r"GET /api/v1/statuses/(\d+)": Endpoint(reading.status),
    r"GET /api/v1/statuses/(\d+)/context": Endpoint(reading.context),
    r"GET /api/v1/timelines/tag/[^/]+": Endpoint(reading.hashtag),
    r"GET /api/v1/notifications": Endpoint(reading.notifications, "read:notifications"),
    r"GET /api/v2/search": Endpoint(reading.search, "read:search"),
    r"POST /api/v1/statuses": Endpoint(posting.create, "write:statuses", Limit("posts", 300, 3 * 3600)),
    r"DELETE /api/v1/statuses/(\d+)": Endpoint(posting.delete, "write:statuses", Limit("deletions", 30, 1800)),
    r"POST /api/v2/media": Endpoint(uploads.upload, "write:media", Limit("uploads", 30, 1800)),
    r"GET /api/v1/media/(\d+)": Endpoint(uploads.progress, "write:media"),
}
# These answer even when the API is closed to strangers.
OPEN_ENDPOINTS = {
    r"GET /api/v1/instance": Endpoint(instance.v1),
    r"GET /api/v2/instance": Endpoint(instance.v2),
    r"POST /api/v1/apps": Endpoint(sign_in.register, limit=Limit("apps", 5, 600)),
}
_PAGES = {
    "GET /.well-known/webfinger": reading.webfinger,
    "GET /oauth/authorize": sign_in.authorize,
    "POST /oauth/token": sign_in.exchange,
}


class Mastodon(World):
    def identify(self, request: Request) -> None:
        token = self._token(request)
        request.caller = token.user.id if token else None

    def handle(self, request: Request) -> Response:
        if request.line.startswith("GET /media/"):
            return Response(200, picture(request.path), "image/png")
        with self.lock:
            if page := _PAGES.get(request.line):
                return page(Call(self, request))
            if not request.path.startswith("/api/"):
                return self._web_page(request)
            endpoint, path_id = _route(request)
            headers = self._count(request, endpoint) if self.enforces_rate_limits else {}
            try:
                response = endpoint.answer(Call(self, request, path_id, self._admit(request, endpoint)))
            except Refusal as refusal:
                response = refusal.response
            response.headers |= headers
            return response

    def server_error(self) -> Response:
        return Response(502, b"<html><body><h1>502 Bad Gateway</h1></body></html>", "text/html")

    def too_many_requests(self, seconds: float) -> Response:
        return json_response({"error": "Too many requests"}, 429, _limit_headers(0, time.time() + seconds))

    def _token(self, request: Request) -> Token | None:
        return self.tokens.get(request.headers.get("authorization", "").removeprefix("Bearer "))

    def _admit(self, request: Request, endpoint: Endpoint) -> Token | None:
        if not (token := self._token(request)):
            if endpoint.scope:
                raise Refusal(401, {"error": "The access token is invalid"})
            if self.closed and endpoint not in OPEN_ENDPOINTS.values():
                raise Refusal(401, {"error": "This method requires an authenticated user"})
        elif token.user.suspended:
            raise Refusal(403, {"error": "Your login is currently disabled"})
        elif endpoint.scope and not token.allows(endpoint.scope):
            raise Refusal(403, {"error": "This action is outside the authorized scopes"})
        return token

    def _web_page(self, request: Request) -> Response:
        """A profile is an empty shell that a script fills in. Some servers leave the @ out of its address."""
        user = self.find(request.path.split("/")[1])
        head = f'<link rel="alternate" type="application/activity+json" href="{user.uri}">' if user else ""
        page = f'<html><head>{head}</head><body><div id="mastodon"></div></body></html>'
        return Response(200 if user else 404, page.encode(), "text/html")

    def _count(self, request: Request, endpoint: Endpoint) -> dict[str, str]:
        """Count the call and return the headers of the tightest limit, or refuse it."""
        is_paging = any(request.query.get(name) for name in ("min_id", "max_id", "since_id"))
        standings = []
        for limit in filter(None, (_GENERAL, _PAGING if is_paging else None, endpoint.limit)):
            resets_at = (int(time.time()) // limit.seconds + 1) * limit.seconds
            window = limit.name, request.caller, resets_at
            self.calls_by_window[window] += 1
            standings.append((limit.calls - self.calls_by_window[window], resets_at, limit.calls))
        remaining, resets_at, calls = min(standings)
        if remaining < 0:
            raise Refusal(429, {"error": "Too many requests"}, _limit_headers(0, resets_at, calls))
        return _limit_headers(remaining, resets_at, calls)


def _route(request: Request) -> tuple[Endpoint, int]:
    for line, endpoint in (ENDPOINTS | OPEN_ENDPOINTS).items():
        if match := re.fullmatch(line, request.line):
            return endpoint, int(match[1]) if match.groups() else 0
    raise not_found()


def _limit_headers(remaining: int, resets_at: float, calls: int = _GENERAL.calls) -> dict[str, str]:
    return {
        "x-ratelimit-limit": str(calls),
        "x-ratelimit-remaining": str(remaining),
        "x-ratelimit-reset": iso_time(resets_at),
    }
