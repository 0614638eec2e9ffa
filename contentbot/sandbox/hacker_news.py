"""Algolia's search of Hacker News."""

import re
import time
from datetime import UTC, datetime

from .service import Service
from .wire import Json, Refusal, Request, Response, json_response

_MOST_HITS = 1000
# Filters on points and on the number of comments are refused.
_FILTER = re.compile(r"created_at_i>(\d+)")


class HackerNews(Service):
    def reset(self) -> None:
        self._items: list[Json] = []

    def submit(
        self,
        title: str,
        url: str | None = None,
        text: str | None = None,
        at: datetime | None = None,
        tag: str = "story",
    ) -> str:
        """Add a story, or with another tag a comment or a job. Returns the address of its discussion."""
        with self.lock:
            item_id, seconds = str(40_000_000 + len(self._items)), int(at.timestamp() if at else time.time())
            item: Json = {"objectID": item_id, "title": title, "url": url, "story_text": text, "_tags": [tag]}
            item |= {"created_at_i": seconds, "created_at": f"{datetime.fromtimestamp(seconds, UTC):%FT%TZ}"}
            self._items.append({name: value for name, value in item.items() if value is not None})
        return f"https://news.ycombinator.com/item?id={item_id}"

    def identify(self, request: Request) -> None:
        """Readers are anonymous."""

    def handle(self, request: Request) -> Response:
        if request.line != "GET /api/v1/search_by_date":
            raise Refusal(404, {"status": 404, "error": "Not Found"})
        query = request.query
        since, size = _FILTER.fullmatch(query.get("numericFilters", "created_at_i>0")), query.get("hitsPerPage", "20")
        if not since or not size.isdecimal():
            raise Refusal(400, {"code": 400, "message": "Invalid numericFilters or hitsPerPage"})
        with self.lock:
            hits = [item for item in reversed(self._items) if item["created_at_i"] > int(since[1])]
        hits = [item for item in hits if _matches(item, query.get("query", ""), query.get("tags"))]
        hits.sort(key=lambda item: -item["created_at_i"])
        return json_response({"hits": hits[: min(int(size), _MOST_HITS)], "nbHits": len(hits), "page": 0})

    def server_error(self) -> Response:
        return Response(502, b"<html><body><h1>502 Bad Gateway</h1></body></html>", "text/html")

    def too_many_requests(self, seconds: float) -> Response:
        return json_response({"status": 429, "error": "Too Many Requests"}, 429)


def _matches(item: Json, words: str, tag: str | None) -> bool:
    text = " ".join(item.get(name, "") for name in ("title", "url", "story_text")).lower()
    return tag in (None, *item["_tags"]) and all(word in text for word in words.lower().split())
