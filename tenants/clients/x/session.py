"""Signed, metered requests to X on behalf of one user."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote, urlencode

import httpx
from requests_oauthlib import OAuth1

from tenants.clients.meter import Meter, Usage
from tenants.clients.web import http
from tenants.clients.web.deadline import Deadline
from tenants.clients.x.failures import failure


class XSession:
    def __init__(self, keys: Sequence[str], *, base_url: str, timeout: float, deadline: Deadline, meter: Meter) -> None:
        """`keys` are the app's key and secret, then the user's token and secret."""
        self._secrets = keys
        self._oauth = OAuth1(*keys, decoding=None).client
        self._base_url = base_url
        self._timeout = timeout
        self._meter = meter
        self.deadline = deadline
        self.clock_lead = timedelta()
        self.last_date: datetime | None = None

    def request(
        self, method: str, path: str, query: dict[str, Any] | None = None, *, writes: bool = False, **content: Any
    ) -> tuple[dict[str, Any], httpx.Headers]:
        given = [(name, str(value)) for name, value in (query or {}).items() if value is not None]
        url = self._base_url + path + (f"?{urlencode(given, quote_via=quote)}" if given else "")
        # JSON and multipart bodies are not part of a signature.
        url, headers, _ = self._oauth.sign(url, method)
        # Cutting a write short would turn a sure outcome into an unknown one.
        timeout = self._timeout if writes else self.deadline.limit(self._timeout)
        sent_at = datetime.now(UTC)
        response = http.send("X", method, url, timeout=timeout, writes=writes, headers=headers, **content)
        with suppress(KeyError, TypeError, ValueError):
            date = parsedate_to_datetime(response.headers["date"])
            self.clock_lead = max(self.clock_lead, sent_at - date - timedelta(seconds=1))
            self.last_date = date
        body = http.json_body("X", response, writes=writes)
        if not response.is_success:
            raise failure(response, body, *self._secrets)
        return body, response.headers

    def bill(self, item: str, object_key: str | None = None, author_id: int | None = None) -> None:
        self._meter.add(Usage("x", item, object_key, author_id))


@contextmanager
def reading_answer(*, writes: bool = False) -> Iterator[None]:
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        raise http.unanswered("X sent an answer that could not be read.", writes=writes) from None
