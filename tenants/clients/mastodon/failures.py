"""What a Mastodon server's refusal means. Its words may be in any language, so only the status decides."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from tenants.clients.errors import NeedsUser, Reason, Refused, ServiceError, TryLater, quote_safely
from tenants.clients.web.guarded import Reply
from tenants.clients.web.http import unanswered

_LONGEST_WAIT = timedelta(hours=3)


def failure(reply: Reply, *, writes: bool, token: str) -> ServiceError:
    host, status, body = reply.url.host, reply.status, reply.json()
    words = quote_safely(body["error"], token) if isinstance(body, dict) and body.get("error") else ""
    why = f": {words.rstrip('.')}." if words else f" (error {status})."
    if status == 429:
        return TryLater(f"{host} asks for fewer requests.", Reason.RATE_LIMIT, _limit_reset(reply) or reply.retry_at)
    if status in (301, 307, 308):
        return NeedsUser(f"{host} has moved. Connect the account again at its new address.", Reason.LOGIN)
    if status >= 500 or status == 408 or status < 400:
        return unanswered(f"{host} is having trouble (error {status}).", writes=writes)
    if status == 403 and not words:
        # A firewall in front of the server, which has not seen the login.
        return TryLater(f"{host} turned the request away (error 403).")
    if status in (401, 403):
        return login_refused(host, why) if token else Refused(f"{host} refused{why}")
    return Refused(f"{host} refused{why}", Reason.NOT_FOUND if status in (404, 410) else Reason.REFUSED)


def login_refused(host: str, why: str = ".") -> NeedsUser:
    return NeedsUser(f"{host} does not accept this login{why} Connect the account again.", Reason.LOGIN)


def _limit_reset(reply: Reply) -> datetime | None:
    """The time is by the server's clock, so it is taken as a wait from the server's own now."""
    now = their_now = datetime.now(UTC)
    with suppress(KeyError, ValueError):
        their_now = parsedate_to_datetime(reply.headers["date"])
    with suppress(KeyError, ValueError, TypeError):
        wait = datetime.fromisoformat(reply.headers["x-ratelimit-reset"]) - their_now
        return now + min(max(wait, timedelta(seconds=1)), _LONGEST_WAIT)
    return None
