"""The one client for addresses that a user or a remote server chooses.

Every hop is to a public host, one deadline covers the whole reply, and its size is capped after inflating.
Messages name the host and never the rest of the address, which can hold a secret.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import partial
from typing import IO, Any
from urllib.parse import unquote

import httpcore
import httpx

from tenants.clients.errors import Reason, Refused, TryLater
from tenants.clients.web import addresses, http
from tenants.clients.web.deadline import Deadline
from tenants.clients.web.transport import CUT_SHORT, NEVER_SENT, ReplyTooLarge, Transport

MAX_BYTES = 15 * 2**20
MAX_REDIRECTS = 5
USER_AGENT = "Mozilla/5.0 (compatible; contentbot)"
_MAX_ADDRESS_CHARACTERS = 2000
_MAX_SIGNED_ADDRESS_CHARACTERS = 8000
_LONGEST_WAIT = timedelta(days=1)
_PERMANENT_REDIRECTS = (301, 308)
_REDIRECTS = (*_PERMANENT_REDIRECTS, 302, 303, 307)


@dataclass(frozen=True, repr=False)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes
    url: httpx.URL
    has_moved: bool = False  # to `url`, by permanent redirects alone

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def retry_at(self) -> datetime | None:
        """When the server asked to be left alone until, up to a day ahead."""
        now, wait = datetime.now(UTC), self.headers.get("retry-after", "").strip()
        with suppress(ValueError, TypeError, OverflowError):
            moment = now + timedelta(seconds=int(wait)) if wait.isdigit() else parsedate_to_datetime(wait)
            return min(moment, now + _LONGEST_WAIT)
        return None

    def json(self) -> Any:
        """The body as JSON, or None if it is not."""
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            return None


class GuardedClient:
    """`trusted` are addresses from the operator's settings, whose hosts are reached wherever they are."""

    def __init__(
        self, *, allowed: Iterable[str], timeout: float, deadline: Deadline, trusted: Iterable[str] = ()
    ) -> None:
        self._allowed = addresses.Allowed(allowed)
        self._trusted = {_scheme_and_host(httpx.URL(url)) for url in trusted}
        self._timeout = timeout
        self._deadline = deadline

    def get(
        self,
        url: str,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        max_bytes: int = MAX_BYTES,
        follow_redirects: bool = True,
    ) -> Reply:
        """Read a public address, sending no key. Any status is returned."""
        request = httpx.Request("GET", parse_address(url), params=params, headers=headers)
        return self._follow(request, headers, max_bytes=max_bytes, follow_redirects=follow_redirects)

    def download(self, url: str, into: IO[bytes], *, max_bytes: int) -> None:
        """Stream a file, sending no key. It may outlast the timeout for as long as it keeps coming."""

        def write(chunk: bytes) -> None:
            into.write(chunk)
            self._deadline.check()

        request = httpx.Request("GET", parse_address(url, longest=_MAX_SIGNED_ADDRESS_CHARACTERS))
        reply = self._follow(request, None, max_bytes=max_bytes, is_transfer=True, write=write)
        if not reply.is_success:
            raise TryLater(f"{reply.url.host} did not hand over the file (error {reply.status}).")
        into.flush()

    def send(
        self, method: str, url: str, *, is_secret: bool, writes: bool = False, timeout: float = 0, **content: Any
    ) -> Reply:
        """Call an API, following no redirect. `content` is httpx's: `headers`, `params`, `json`, `data` or `files`.

        A request that `is_secret` needs https. One that `writes` is never cut short by the job's deadline.
        """
        seconds = timeout or self._timeout
        ends = Deadline(seconds if writes else self._deadline.limit(seconds))
        request = httpx.Request(method, parse_address(url), **content)
        return self._exchange(request, ends, max_bytes=MAX_BYTES, is_secret=is_secret, writes=writes)

    def is_opened(self, host: str) -> bool:
        """Whether the operator's list has this very name or number. Nothing is looked up."""
        return self._allowed.has(host)

    def _follow(
        self,
        request: httpx.Request,
        headers: Mapping[str, str] | None,
        *,
        follow_redirects: bool = True,
        **options: Any,
    ) -> Reply:
        host, is_permanent = request.url.host, True
        ends = Deadline(self._deadline.limit(self._timeout))
        for hops in range(MAX_REDIRECTS + 1):
            reply = self._exchange(request, ends, **options)
            if not follow_redirects or reply.status not in _REDIRECTS or "location" not in reply.headers:
                return replace(reply, has_moved=is_permanent and hops > 0)
            is_permanent &= reply.status in _PERMANENT_REDIRECTS
            request = httpx.Request("GET", parse_address(reply.headers["location"], base=request.url), headers=headers)
        raise Refused(f"{host} redirects more than {MAX_REDIRECTS} times.")

    def _exchange(
        self, request: httpx.Request, ends: Deadline, *, is_secret: bool = False, writes: bool = False, **options: Any
    ) -> Reply:
        url = request.url
        request.headers.update({"User-Agent": USER_AGENT, "Connection": "close"})
        request.headers.setdefault("Accept", "*/*")
        try:
            with http.waiting(), Transport(partial(self._reachable, ends=ends, is_secret=is_secret)) as transport:
                reply = transport.exchange(request, seconds=ends.remaining, **options)
            return Reply(reply.status_code, reply.headers, reply.content, url)
        except ReplyTooLarge:
            megabytes = options["max_bytes"] // 2**20
            raise Refused(f"The answer from {url.host} is over the limit of {megabytes} MB.") from None
        except NEVER_SENT as error:
            self._deadline.check()
            why = "has no valid certificate" if "CERTIFICATE_VERIFY_FAILED" in str(error) else "could not be reached"
            raise TryLater(f"{url.host} {why}.") from None
        except httpcore.TimeoutException:
            if not writes:
                self._deadline.check()
            raise http.unanswered(f"{url.host} took too long to answer.", writes=writes) from None
        except CUT_SHORT:
            raise http.unanswered(f"{url.host} did not give a whole answer.", writes=writes) from None

    def _reachable(self, url: httpx.URL, ends: Deadline, *, is_secret: bool) -> list[addresses.Address]:
        host = url.raw_host.decode()
        try:
            found = http.request_threads().submit(addresses.resolve, host).result(ends.remaining)
        except (OSError, UnicodeError):
            raise TryLater(f"No host called {url.host} could be found.") from None
        if _scheme_and_host(url) in self._trusted:
            return found
        if opened := self._allowed.among(host, found):
            return opened
        if not all(map(addresses.is_public, found)):
            raise _forbidden(f"{url.host} is not a public address. The operator can allow it in ALLOW_PRIVATE_HOSTS.")
        if url.port is not None and url.port < 1024 and url.port not in (80, 443):
            raise _forbidden(f"Port {url.port} is not for the web.")
        if is_secret and url.scheme != "https":
            raise _forbidden(f"A key can go to {url.host} only over https.")
        return found


def parse_address(text: str, *, base: httpx.URL | None = None, longest: int = _MAX_ADDRESS_CHARACTERS) -> httpx.URL:
    """Check that this is a web address, and nothing but."""
    try:
        url = base.join(text) if base else httpx.URL(text)
        is_web = url.scheme in ("http", "https") and bool(url.host) and 0 < (url.port or 80) < 2**16
    except (httpx.InvalidURL, ValueError):
        is_web = False
    if not is_web or len(unquote(text)) > longest:
        raise _forbidden("That is not a web address. One starts with https:// or http://.")
    if url.userinfo:
        raise _forbidden("An address cannot hold a user name or a password.")
    return url


def origin(address: str) -> str:
    url = parse_address(address)
    return f"{url.scheme}://{url.netloc.decode()}"


def _scheme_and_host(url: httpx.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc


def _forbidden(message: str) -> Refused:
    return Refused(message, Reason.FORBIDDEN_ADDRESS)
