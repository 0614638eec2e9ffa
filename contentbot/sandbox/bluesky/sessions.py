"""Logging in to the PDS, and its rations."""

import base64
import hmac
import json
import math
import secrets
import time

from ..wire import Json, Refusal, Request
from .call import Call, error
from .models import User

ACCESS_SECONDS = 2 * 3600
REFRESH_SECONDS = 90 * 86400
_GRACE_SECONDS = 2 * 3600
_REFRESH = "com.atproto.refresh"
_SECRET = secrets.token_bytes(16)


def create_session(call: Call) -> Json:
    identifier, password = call.field("identifier", str), call.field("password", str)
    spend(call, "logins", identifier)
    user = call.world.find(identifier)
    if not user or password not in (user.password, *user.app_passwords):
        raise error("Invalid identifier or password", "AuthenticationRequired", 401)
    return _session(call, user, password, secrets.token_hex(8))


def refresh_session(call: Call) -> Json:
    claims = _verified(call, is_refresh=True)
    user, grant = call.world.users[claims["sub"]], call.world.grants.get(claims["jti"])
    if not grant or grant["ends"] < time.time() or grant["password"] not in (user.password, *user.app_passwords):
        raise error("Token has been revoked", "ExpiredToken")
    grant["ends"] = min(grant["ends"], time.time() + _GRACE_SECONDS)
    return _session(call, user, grant["password"], grant.setdefault("next", secrets.token_hex(8)))


def delete_session(call: Call) -> Json:
    call.world.grants.pop(_verified(call, is_refresh=True)["jti"], None)
    return {}


def get_session(call: Call) -> Json:
    return _account(logged_in(call))


def get_preferences(call: Call) -> Json:
    return {"preferences": logged_in(call).preferences}


def logged_in(call: Call) -> User:
    return call.world.users[_verified(call, is_refresh=False)["sub"]]


def claims_of(request: Request) -> Json:
    """What the request's token says, if it is one of ours."""
    signed, _, signature = request.headers.get("authorization", "").removeprefix("Bearer ").rpartition(".")
    return json.loads(base64.urlsafe_b64decode(signed.partition(".")[2] + "==")) if signature == _sign(signed) else {}


def spend(call: Call, ration: str, key: str, points: int = 1) -> None:
    """Count against each window of one of the world's `rations`."""
    now = time.time()
    for seconds, most in call.world.rations[ration].items():
        ends, used = call.world.spent.get((ration, key, seconds), (0.0, 0))
        if ends <= now:
            ends, used = now + seconds, 0
        call.world.spent[ration, key, seconds] = ends, used + points
        if used + points > most:
            raise rate_limited(most, seconds, ends)


def rate_limited(most: int, seconds: int, ends: float) -> Refusal:
    headers = {
        "ratelimit-limit": str(most),
        "ratelimit-remaining": "0",
        "ratelimit-reset": str(math.ceil(ends)),
        "ratelimit-policy": f"{most};w={seconds}",
    }
    return Refusal(429, {"error": "RateLimitExceeded", "message": "Rate Limit Exceeded"}, headers)


def _verified(call: Call, *, is_refresh: bool) -> Json:
    if "authorization" not in call.request.headers:
        raise error("Authentication Required", "AuthMissing", 401)
    claims = claims_of(call.request)
    if claims.get("sub") not in call.world.users or (claims["scope"] == _REFRESH) != is_refresh:
        raise error("Token could not be verified", "InvalidToken")
    if claims["exp"] <= time.time():
        raise error("Token has expired", "ExpiredToken")
    return claims


def _session(call: Call, user: User, password: str, grant_id: str) -> Json:
    call.world.grants.setdefault(grant_id, {"password": password, "ends": time.time() + REFRESH_SECONDS})
    scope = "com.atproto.access" if password == user.password else "com.atproto.appPass"
    return _account(user) | {
        "accessJwt": _token(ACCESS_SECONDS, scope=scope, sub=user.did),
        "refreshJwt": _token(REFRESH_SECONDS, scope=_REFRESH, sub=user.did, jti=grant_id),
    }


def _account(user: User) -> Json:
    status = {"status": "deactivated"} if user.deactivated else {}
    email = {"emailConfirmed": user.is_email_confirmed}
    return {"did": user.did, "handle": user.handle, "active": not user.deactivated, **email, **status}


def _token(seconds: int, **claims: str) -> str:
    now = int(time.time())
    pieces = {"alg": "HS256"}, {**claims, "iat": now, "exp": now + seconds}
    signed = ".".join(base64.urlsafe_b64encode(json.dumps(piece).encode()).decode().rstrip("=") for piece in pieces)
    return f"{signed}.{_sign(signed)}"


def _sign(signed: str) -> str:
    return hmac.new(_SECRET, signed.encode(), "sha256").hexdigest()
