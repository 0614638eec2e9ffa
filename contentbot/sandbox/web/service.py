"""A web site: feeds that answer conditional requests, and fixed pages."""

import hashlib
import math
import time
from collections.abc import Mapping
from email.utils import formatdate, parsedate_to_datetime

from ..service import Service
from ..wire import Request, Response
from .feeds import FORMATS, Feed, Releases


class Web(Service):
    def reset(self) -> None:
        self._resources: dict[str, Feed | Response] = {}
        self._versions: dict[Feed, tuple[str, int]] = {}

    def feed(self, path: str, title: str = "Blog", format: str = "rss") -> Feed:
        if format not in FORMATS:
            raise ValueError(f"Unknown format {format!r}; choose from {', '.join(FORMATS)}")
        feed = self._resources[path] = Feed(self.url + path, title, format)
        return feed

    def releases(self, repository: str) -> Feed:
        path = f"/{repository}/releases.atom"
        title = f"Release notes from {repository.partition('/')[2]}"
        feed = self._resources[path] = Releases(self.url + path, title, "atom")
        return feed

    def page(
        self,
        path: str,
        body: str | bytes = "",
        content_type: str = "text/html",
        status: int = 200,
        headers: Mapping[str, str] | None = None,
    ) -> str:
        """Serve exactly this, in place of whatever was there, and return its address."""
        data = body.encode() if isinstance(body, str) else body
        self._resources[path] = Response(status, data, content_type, dict(headers or {}))
        return self.url + path

    def identify(self, request: Request) -> None:
        """Readers are anonymous."""

    def handle(self, request: Request) -> Response:
        if request.method not in ("GET", "HEAD"):
            return _error(405, "Method Not Allowed")
        # As the stricter servers and proxies do.
        if "content-length" in request.headers:
            return _error(400, "Bad Request")
        if "accept" not in request.headers:
            return _error(406, "Not Acceptable")
        with self.lock:
            resource = self._resources.get(request.target) or self._resources.get(request.path)
            if isinstance(resource, Feed):
                return self._serve_feed(resource, request)
        return resource or _error(404, "Not Found")

    def server_error(self) -> Response:
        return _error(503, "Service Unavailable")

    def too_many_requests(self, seconds: float) -> Response:
        response = _error(429, "Too Many Requests")
        response.headers["retry-after"] = str(math.ceil(seconds))
        return response

    def _serve_feed(self, feed: Feed, request: Request) -> Response:
        body = feed.render()
        if not feed.sends_validators:
            return Response(200, body, feed.content_type)
        etag = f'"{hashlib.sha256(body).hexdigest()[:16]}"'
        last_etag, modified = self._versions.get(feed, ("", 0))
        if etag != last_etag:
            modified = max(int(time.time()), modified + 1)
            self._versions[feed] = etag, modified
        headers = {"etag": etag, "last-modified": formatdate(modified, usegmt=True)}
        if _is_current(request, etag, modified):
            return Response(304, b"", feed.content_type, headers)
        return Response(200, body, feed.content_type, headers)


def _is_current(request: Request, etag: str, modified: int) -> bool:
    if tags := request.headers.get("if-none-match"):
        return etag in (tag.strip().removeprefix("W/") for tag in tags.split(","))
    try:
        return parsedate_to_datetime(request.headers.get("if-modified-since", "")).timestamp() >= modified
    except ValueError:
        return False


def _error(status: int, title: str) -> Response:
    return Response(status, f"<html><body><h1>{title}</h1></body></html>".encode(), "text/html")
