"""Logging in. Logins are rationed, so a session is kept and refreshed."""

import base64
import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tenants.clients.bluesky.identity import checked_did
from tenants.clients.bluesky.xrpc import Json, NotLoggedIn, Rejected, call, reading
from tenants.clients.errors import NeedsUser, Reason, ServiceError
from tenants.clients.web.guarded import GuardedClient

APP_PASSWORD = re.compile(r"[a-z0-9]{4}(?:-[a-z0-9]{4}){3}")
_MARGIN_SECONDS = 120


@dataclass(frozen=True)
class Session:
    did: str
    access_token: str = field(repr=False)
    refresh_token: str = field(repr=False)
    is_unverified: bool = False  # its email address, when it began

    @property
    def is_expiring(self) -> bool:
        expires = _claim(self.access_token, "exp")
        return isinstance(expires, int) and expires < time.time() + _MARGIN_SECONDS


class MainPassword(NeedsUser):
    def __init__(self) -> None:
        super().__init__(
            "That is the account’s main password, which I don’t keep. Make an app password in Bluesky, under "
            "Settings → Privacy and security → App passwords.",
            Reason.LOGIN,
        )


def log_in(web: GuardedClient, server: str, identifier: str, password: str) -> Session:
    """Start a session with an app password. The main password is refused."""
    login = {"identifier": identifier, "password": password}
    try:
        session = _session(call(web, server, "POST com.atproto.server.createSession", password=password, json=login))
    except NotLoggedIn as error:
        # Only the main password is asked for a second factor.
        raise (MainPassword() if error.name == "AuthFactorTokenRequired" else error) from None
    scope = _claim(session.access_token, "scope")
    if scope == "com.atproto.access" or not (scope or APP_PASSWORD.fullmatch(password)):
        with suppress(ServiceError):
            call(web, server, "POST com.atproto.server.deleteSession", token=session.refresh_token)
        raise MainPassword
    return session


def renew(web: GuardedClient, server: str, session: Session, password: str) -> Session:
    """Refresh the session, or log in if it is past that. Several processes may do so at once."""
    try:
        return _session(call(web, server, "POST com.atproto.server.refreshSession", token=session.refresh_token))
    except (NotLoggedIn, Rejected):
        return log_in(web, server, session.did, password)


def is_unverified(account: Json) -> bool:
    """Not every server says."""
    return account.get("emailConfirmed") is False


def _session(answer: Json) -> Session:
    with reading():
        tokens = answer["accessJwt"], answer["refreshJwt"]
        if not all(re.fullmatch(r"[!-~]{1,4000}", token) for token in tokens):
            raise ValueError("not a session")
        return Session(checked_did(answer["did"]), *tokens, is_unverified=is_unverified(answer))


def _claim(token: str, name: str) -> Any:
    with suppress(LookupError, ValueError, TypeError, RecursionError):
        return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))[name]
    return None
