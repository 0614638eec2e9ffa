"""Reading public addresses for one call: what a status means, and what the host said of its limit."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, Protocol
from urllib.parse import urlsplit

from tenants.clients.errors import Reason, Refused, ServiceError, TryLater
from tenants.clients.web.deadline import Deadline
from tenants.clients.web.guarded import GuardedClient, Reply, parse_address

_LONGEST_REST = timedelta(days=1)


class NotAsked(TryLater):
    """The host's limit is used up, so no request was made. The source is not to blame."""

    def __init__(self, host: str, retry_at: datetime | None = None) -> None:
        super().__init__(f"{host} has had as many requests as it allows for now.", Reason.RATE_LIMIT, retry_at)


class NeedsLogin(Refused):
    def __init__(self, host: str, status: int) -> None:
        super().__init__(f"{host} does not let me read it without a login (error {status}).")
        self.status = status


class Caller(Protocol):
    """Whom a request is made for: one user's `Context`, or everyone."""

    chat_id: int
    deadline: Deadline

    def web(self, *trusted: str) -> GuardedClient: ...


class Web:
    def __init__(self, caller: Caller) -> None:
        self._client = caller.web
        self._refusals = 0
        # Set once any reply has asked for fewer requests, even one that was redirected to.
        self.refused_until: datetime | None = None
        # Hosts that have said for themselves that their limit is used up, and until when.
        self.spent: dict[str, datetime] = {}

    def get(self, url: str, *, trusted: str = "", **options: Any) -> Reply:
        """Any status is returned. `trusted` is an address from the settings, whose host may be a private one."""
        host = host_of(url)
        if host in self.spent or self._refusals > 1:
            raise NotAsked(host)
        reply = (self._client(trusted) if trusted else self._client()).get(url, **options)
        until = _limit_reset(reply)
        if until and host_of(str(reply.url)) == host:
            self.spent[host] = until
        if until or reply.status == 429:
            self._refusals += 1
            self.refused_until = until or reply.retry_at or datetime.now(UTC)
        return reply

    def with_scheme(self, typed: str) -> str:
        """Supply the scheme that was left out: https, except on a private host that the operator has opened."""
        if "://" in typed:
            return typed
        url = parse_address(f"https://{typed}")
        return f"http://{typed}" if url.port and self._client().is_opened(url.host) else f"https://{typed}"


def host_of(url: str) -> str:
    return parse_address(url).netloc.decode()


def path_of(typed: str) -> tuple[str, list[str]]:
    """The host and the path's segments of something that may be a link, with or without its scheme."""
    try:
        parts = urlsplit(typed if "://" in typed else f"//{typed}")
    except ValueError:
        return "", []
    if " " in parts.netloc:
        return "", []
    return parts.netloc.lower().removeprefix("www."), [segment for segment in parts.path.split("/") if segment]


def require_success(reply: Reply) -> Reply:
    if reply.is_success:
        return reply
    raise _failure(reply)


def _failure(reply: Reply) -> ServiceError:
    host, status = reply.url.host, reply.status
    if status == 404:
        return Refused(f"{host} has nothing at that address (error 404).", Reason.NOT_FOUND)
    if status == 410:
        return Refused(f"{host} says that it is gone for good (error 410).", Reason.GONE)
    if status == 429 or (status == 403 and _limit_reset(reply)):
        until = reply.retry_at or _limit_reset(reply)
        return TryLater(f"{host} asks for fewer requests (error {status}).", Reason.RATE_LIMIT, until)
    if status >= 500:
        return TryLater(f"{host} is having trouble (error {status}).", retry_at=reply.retry_at)
    if reply.headers.get("cf-mitigated") == "challenge":
        return Refused(f"{host} is behind a Cloudflare check that lets only browsers through.")
    if status in (401, 403):
        return NeedsLogin(host, status)
    return Refused(f"{host} refused (error {status}).")


def _limit_reset(reply: Reply) -> datetime | None:
    """When a limit that is used up comes back. Mastodon gives a date, and the others a number of seconds."""
    now = datetime.now(UTC)
    for prefix in ("x-ratelimit", "ratelimit"):
        with suppress(KeyError, ValueError, TypeError, OverflowError, OSError):
            if float(reply.headers[f"{prefix}-remaining"]) < 1:
                reset = reply.headers[f"{prefix}-reset"]
                if not reset.isdigit():
                    at = datetime.fromisoformat(reset)
                elif int(reset) <= _LONGEST_REST.total_seconds():
                    at = now + timedelta(seconds=int(reset))
                else:
                    at = datetime.fromtimestamp(int(reset), UTC)
                return min(at, now + _LONGEST_REST) if at > now else None
    return None
