"""The door to a Mastodon server: routing, rate limits, and whether strangers may read."""

import re
import time
from collections.abc import Callable

from ..pictures import picture
from ..wire import Refusal, Request, Response, json_response
from . import reading
from .reading import Call
from .views import iso_time
from .world import World

ENDPOINTS: dict[str, Callable[[Call], Response]] = {
    r"GET /api/v1/accounts/lookup": reading.lookup,
    r"GET /api/v1/accounts/(\d+)": reading.account,
    r"GET /api/v1/accounts/(\d+)/statuses": reading.statuses,
    r"GET /api/v1/accounts/(\d+)/following": reading.following,
    r"GET /api/v1/statuses/(\d+)": reading.status,
    r"GET /api/v1/statuses/(\d+)/context": reading.context,
}
_LIMIT = 300
_WINDOW_SECONDS = 300
_PAGING_WINDOW_SECONDS = 900


class Mastodon(World):
    def identify(self, request: Request) -> None:
        """Readers are anonymous."""

    def handle(self, request: Request) -> Response:
        if request.line.startswith("GET /media/"):
            return Response(200, picture(request.path), "image/png")
        with self.lock:
            if request.line == "GET /.well-known/webfinger":
                return reading.webfinger(Call(self, request, 0))
            if not request.path.startswith("/api/"):
                return self._web_page(request)
            headers = self._count(request) if self.enforces_rate_limits else {}
            try:
                response = self._answer(request)
            except Refusal as refusal:
                response = refusal.response
            response.headers |= headers
            return response

    def server_error(self) -> Response:
        return Response(502, b"<html><body><h1>502 Bad Gateway</h1></body></html>", "text/html")

    def too_many_requests(self, seconds: float) -> Response:
        return json_response({"error": "Too many requests"}, 429, _limit_headers(0, time.time() + seconds))

    def _answer(self, request: Request) -> Response:
        for line, answer in ENDPOINTS.items():
            if match := re.fullmatch(line, request.line):
                if self.closed:
                    raise Refusal(401, {"error": "This method requires an authenticated user"})
                return answer(Call(self, request, int(match[1]) if match.groups() else 0))
        raise reading.not_found()

    def _web_page(self, request: Request) -> Response:
        """A profile is an empty shell that a script fills in. Some servers leave the @ out of its address."""
        user = self.find(request.path.split("/")[1])
        head = f'<link rel="alternate" type="application/activity+json" href="{user.uri}">' if user else ""
        page = f'<html><head>{head}</head><body><div id="mastodon"></div></body></html>'
        return Response(200 if user else 404, page.encode(), "text/html")

    def _count(self, request: Request) -> dict[str, str]:
        """Count the call and return the headers of the tightest limit, or refuse it."""
        is_paging = any(request.query.get(name) for name in ("min_id", "max_id", "since_id"))
        standings = []
        for seconds in (_WINDOW_SECONDS, _PAGING_WINDOW_SECONDS) if is_paging else (_WINDOW_SECONDS,):
            resets_at = (int(time.time()) // seconds + 1) * seconds
            self.calls_by_window[seconds, resets_at] += 1
            standings.append((_LIMIT - self.calls_by_window[seconds, resets_at], resets_at))
        remaining, resets_at = min(standings)
        if remaining < 0:
            raise Refusal(429, {"error": "Too many requests"}, _limit_headers(0, resets_at))
        return _limit_headers(remaining, resets_at)


def _limit_headers(remaining: int, resets_at: float) -> dict[str, str]:
    return {
        "x-ratelimit-limit": str(_LIMIT),
        "x-ratelimit-remaining": str(remaining),
        "x-ratelimit-reset": iso_time(resets_at),
    }
