"""What each of X's refusals means. A 403 has many meanings, so the body decides."""

from datetime import UTC, datetime, timedelta
from typing import Any

import httpx

from tenants.clients.errors import NeedsUser, Reason, Refused, ServiceError, TryLater, quote_safely

READ_ONLY = (
    "This X token can only read. In X's developer console set the app's permissions to “Read and write”, "
    "then generate a new access token and secret."
)
BAD_KEYS = "X does not accept these keys: they are mistyped, revoked or were regenerated. Connect X again."
NO_CREDITS = "The X app is out of credits. Add some in X's developer console."

_FOR_THE_USER = (
    (("usage-capped", "usagecapexceeded"), Reason.X_USAGE_CAP,
     "The X app has reached X's monthly cap. It works again when X's billing month turns."),
    (("spend-cap-reached", "spendcapreached"), Reason.X_SPEND_CAP,
     "The X app has reached its spend cap. Raise it in X's developer console."),
    (("oauth1-permissions",), Reason.X_READ_ONLY, READ_ONLY),
    (("client-forbidden", "client-not-enrolled"), Reason.X_APP,
     "The X app is in no project or plan. Enrol it for pay-per-use in X's developer console."),
    (("user-suspended", "temporarily locked"), Reason.X_KEYS,
     "X has locked or suspended your account. Sign in at x.com to sort it out."),
)  # fmt: skip

_IN_PLAIN_WORDS = (
    ("mentioned", "X only lets you quote posts that are yours or that mention you. Use a link instead."),
    ("one cashtag", "X allows only one cashtag in a post."),
    ("invalid url", "X does not accept a link in this post."),
    (
        "not permitted to perform",
        "X would not take this post and did not say why. Its length or media may be the cause.",
    ),
)


def failure(response: httpx.Response, body: dict[str, Any], *secrets: str) -> ServiceError:
    status = response.status_code
    said = str(body).lower()
    if status == 402:
        return NeedsUser(NO_CREDITS, Reason.X_CREDITS)
    for fragments, reason, message in _FOR_THE_USER:
        if any(fragment in said for fragment in fragments):
            return NeedsUser(message, reason)
    if status == 401:
        return NeedsUser(BAD_KEYS, Reason.X_KEYS)
    if status == 429:
        return TryLater("X's rate limit was reached.", Reason.RATE_LIMIT, _reset_time(response.headers))
    if "deleted or not visible" in said:
        return TryLater("X cannot see the previous part of the thread.", Reason.PARENT_UNSEEN)
    if "duplicate content" in said:
        return Refused("X says you have already posted this text.", Reason.DUPLICATE)
    for fragment, message in _IN_PLAIN_WORDS:
        if fragment in said:
            return Refused(message)
    if status == 404 or response.is_success:
        return unavailable(said)
    match body:
        case {"errors": [dict(first), *_]}:
            particular = first.get("detail") or first.get("message")
        case _:
            particular = None
    detail = particular or body.get("detail") or body.get("title") or f"error {status}"
    return Refused(f"X refused: {quote_safely(detail, *secrets)}")


def unavailable(said: str) -> ServiceError:
    if "suspended" in said:
        return Refused("X has suspended that account.", Reason.SUSPENDED)
    if "not-authorized" in said:
        return Refused("That account is protected.", Reason.PROTECTED)
    if "not-found" in said or "not found" in said:
        return Refused("That is not on X any more.", Reason.NOT_FOUND)
    return TryLater("X answered with an error in place of data.")


def _reset_time(headers: httpx.Headers) -> datetime:
    """The latest reset among the limits that are used up."""
    resets = {
        bucket: int(reset)
        for bucket in ("x-rate-limit", "x-user-limit-24hour", "x-app-limit-24hour")
        if (reset := headers.get(f"{bucket}-reset", "")).isdecimal() and len(reset) <= 10
    }
    spent = [reset for bucket, reset in resets.items() if headers.get(f"{bucket}-remaining") == "0"]
    reset_at = max(spent, default=resets.get("x-rate-limit"))
    return datetime.fromtimestamp(reset_at, UTC) if reset_at else datetime.now(UTC) + timedelta(minutes=1)
