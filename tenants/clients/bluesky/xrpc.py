"""One call to a Bluesky server, and what each of its refusals means."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from tenants.clients.errors import NeedsUser, Reason, Refused, ServiceError, TryLater, quote_safely
from tenants.clients.web import http
from tenants.clients.web.guarded import GuardedClient, Reply

Json = dict[str, Any]

_LONGEST_WAIT = timedelta(days=1)
_CLOSED_ACCOUNTS = {
    "AccountDeactivated": "That Bluesky account is deactivated, or has moved. Reactivate it, or connect it again.",
    "AccountTakedown": "Bluesky has suspended that account.",
}


class Rejected(Refused):
    """`name` is the server's own name for the error."""

    def __init__(self, message: str, name: str) -> None:
        super().__init__(message)
        self.name = name


class NotLoggedIn(NeedsUser):
    """The token or the password was not accepted."""

    def __init__(self, name: str) -> None:
        message = "Bluesky does not accept the app password. Make a new one, and connect the account again."
        super().__init__(message, Reason.LOGIN)
        self.name = name


def call(
    web: GuardedClient,
    server: str,
    line: str,
    *,
    token: str = "",
    password: str = "",
    writes: bool = False,
    mime: str = "",
    appview: str = "",
    **content: Any,
) -> Json:
    """Make a call such as "GET com.atproto.repo.getRecord". `password` names a secret that is in the body."""
    verb, method = line.split()
    given = {"Authorization": token and f"Bearer {token}", "Content-Type": mime, "atproto-proxy": appview}
    headers = {name: value for name, value in given.items() if value}
    url, is_secret = f"{server}/xrpc/{method}", bool(token or password)
    try:
        reply = web.send(verb, url, is_secret=is_secret, writes=writes, headers=headers, **content)
    except Refused as error:
        if error.reason == Reason.FORBIDDEN_ADDRESS:
            raise
        raise http.unanswered(str(error), writes=writes) from None  # an answer too large to read
    body = reply.json()
    if not reply.is_success:
        raise _failure(reply, body if isinstance(body, dict) else {}, writes=writes, secrets=(token, password))
    with reading(writes=writes):
        return {**body} if reply.body else {}


@contextmanager
def reading(*, writes: bool = False) -> Iterator[None]:
    """Treat an answer of the wrong shape as no answer."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError):
        raise http.unanswered("Bluesky sent an answer that could not be read.", writes=writes) from None


def _failure(reply: Reply, body: Json, *, writes: bool, secrets: tuple[str, ...]) -> ServiceError:
    status, name = reply.status, str(body.get("error", ""))
    if status == 429:
        return TryLater("Bluesky asks for a pause: a rate limit was reached.", Reason.RATE_LIMIT, _reset_at(reply))
    if status >= 500 or status == 408:
        return http.unanswered(f"Bluesky is having trouble (error {status}).", writes=writes)
    if name in _CLOSED_ACCOUNTS:
        return NeedsUser(_CLOSED_ACCOUNTS[name], Reason.LOGIN)
    if status == 401 or name in ("ExpiredToken", "InvalidToken"):
        return NotLoggedIn(name)
    if status == 413:
        return Rejected(f"That is more than {reply.url.host} takes. Use a smaller file.", name)
    if not name:  # something in front of the server answered
        return TryLater(f"{reply.url.host} did not answer as a Bluesky server does (error {status}).")
    return Rejected(f"Bluesky refused: {quote_safely(body.get('message') or name, *secrets)}", name)


def _reset_at(reply: Reply) -> datetime | None:
    now = datetime.now(UTC)
    with suppress(KeyError, ValueError, OverflowError, OSError):
        if (reset := datetime.fromtimestamp(int(reply.headers["ratelimit-reset"]), UTC)) > now:
            return min(reset, now + _LONGEST_WAIT)
    return reply.retry_at
