"""Signing in with a code that the user pastes, which needs no public address."""

import base64
import hashlib
import secrets
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlencode

from tenants.clients.errors import Reason, Refused
from tenants.clients.mastodon.client import MastodonClient
from tenants.clients.mastodon.objects import App, Token
from tenants.clients.web.guarded import GuardedClient, origin, parse_address

SCOPES = "read:accounts read:statuses read:search read:notifications write:statuses write:media"
_OUT_OF_BAND = "urn:ietf:wg:oauth:2.0:oob"
_MOST_APPS = 1000
# By server, for as long as this process lives. A server takes five registrations in ten minutes from one address.
_apps: dict[str, App] = {}


class SignIn(NamedTuple):
    """What has to be kept, as a secret, between the link and the code."""

    server: str
    client_id: str
    client_secret: str
    verifier: str

    @property
    def link(self) -> str:
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self.verifier.encode()).digest()).decode().rstrip("=")
        query = {"response_type": "code", "client_id": self.client_id, "redirect_uri": _OUT_OF_BAND, "scope": SCOPES}
        query |= {"code_challenge": challenge, "code_challenge_method": "S256"}
        return f"{self.server}/oauth/authorize?{urlencode(query)}"


def find_server(web: GuardedClient, typed: str) -> str:
    """The scheme and host of the server that a handle, a link or a domain belongs to."""
    typed = typed.strip()
    if "://" in typed:
        return origin(typed)
    name, _, domain = typed.partition("/")[0].removeprefix("@").rpartition("@")
    url = parse_address(f"https://{domain}")
    server = origin(f"http://{domain}" if url.port and web.is_opened(url.host) else str(url))
    # The domain in a handle need not be the server's.
    with suppress(AttributeError, LookupError, TypeError):
        answer = name and web.get(f"{server}/.well-known/webfinger", params={"resource": f"acct:{name}@{domain}"})
        links = answer.json()["links"] if answer else ()
        return next((origin(link["href"]) for link in links if link.get("rel") == "self"), server)
    return server


def start(web: GuardedClient, server: str) -> SignIn:
    client = MastodonClient(web, server)
    try:
        app = _shared_app(client) if client.instance().checks_verifiers else _register(client)
    except Refused as error:
        if error.reason == Reason.FORBIDDEN_ADDRESS:
            raise
        raise Refused(f"{client.host} does not answer as a Mastodon server does.") from None
    return SignIn(server, app.client_id, app.client_secret, secrets.token_urlsafe(48))


def finish(web: GuardedClient, sign_in: SignIn, code: str) -> str:
    """Exchange the code for a token, which does not expire."""
    client = MastodonClient(web, sign_in.server)
    grant = {"grant_type": "authorization_code", "code": code, "redirect_uri": _OUT_OF_BAND}
    grant |= {"client_id": sign_in.client_id, "client_secret": sign_in.client_secret, "code_verifier": sign_in.verifier}
    try:
        return client.read(Token, client.call("POST", "/oauth/token", data=grant)).access_token
    except Refused as error:
        if error.reason == Reason.FORBIDDEN_ADDRESS:
            raise
        raise Refused(f"{client.host} did not accept that code. One lasts ten minutes and works once.") from None


def _shared_app(client: MastodonClient) -> App:
    if not ((app := _apps.get(client.server)) and _is_known(client, app)):
        if len(_apps) >= _MOST_APPS:
            _apps.clear()
        app = _apps[client.server] = _register(client)
    return app


def _register(client: MastodonClient) -> App:
    wanted = {"client_name": "contentbot", "redirect_uris": _OUT_OF_BAND, "scopes": SCOPES}
    return client.read(App, client.call("POST", "/api/v1/apps", json=wanted))


def _is_known(client: MastodonClient, app: App) -> bool:
    """The link of an app that the server has dropped leads to an error page, which the bot would never hear of."""
    grant = {"grant_type": "client_credentials", "scope": SCOPES, **app.model_dump()}
    try:
        client.call("POST", "/oauth/token", data=grant)
    except Refused:
        return False
    return True
