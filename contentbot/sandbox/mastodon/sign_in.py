"""Registering an app, and turning a pasted code into a token."""

import base64
import hashlib
import html
import time

from ..service import random_token
from ..wire import Refusal, Response, json_response
from .call import Call, invalid
from .models import App
from .world import OUT_OF_BAND


def register(call: Call) -> Response:
    name, redirect = call.fields.get("client_name"), call.fields.get("redirect_uris")
    if not name or not redirect:
        raise invalid("Validation failed: Application name and redirect URI can't be blank")
    app = App(random_token(43), random_token(43), name, frozenset(call.fields.get("scopes", "read").split()))
    call.world.apps[app.client_id] = app
    return json_response(
        {"name": name, "redirect_uri": redirect, "client_id": app.client_id, "client_secret": app.secret}
    )


def authorize(call: Call) -> Response:
    """The page on which a person picks an account, in place of logging in, and is shown the code."""
    world, target = call.world, call.request.target
    if not (user := world.find(call.request.query.get("login", ""))):
        names = [html.escape(user.username) for user in world.users.values() if user.home == world.url]
        return _page("".join(f'<p><a href="{html.escape(target)}&amp;login={name}">@{name}</a></p>' for name in names))
    try:
        return _page(f"<p>Copy this code:</p><code>{world.authorize(user, target)}</code>")
    except ValueError as error:
        return _page(str(error), 400)


def exchange(call: Call) -> Response:
    world, fields = call.world, call.fields
    app = world.apps.get(fields.get("client_id", ""))
    if not app or app.secret != fields.get("client_secret"):
        raise Refusal(401, {"error": "invalid_client"})
    if fields.get("grant_type") == "client_credentials":
        return json_response({"access_token": random_token(43), "token_type": "Bearer"})
    if fields.get("grant_type") != "authorization_code":
        raise Refusal(400, {"error": "unsupported_grant_type"})
    grant = world.grants.get(fields.get("code", ""))
    digest = hashlib.sha256(fields.get("code_verifier", "").encode()).digest()
    if (
        not grant
        or grant.app is not app
        or grant.expires_at < time.time()
        or fields.get("redirect_uri") != OUT_OF_BAND
        or grant.challenge not in ("", base64.urlsafe_b64encode(digest).decode().rstrip("="))
    ):
        raise Refusal(400, {"error": "invalid_grant"})
    del world.grants[fields["code"]]
    scope = " ".join(sorted(grant.scopes))
    return json_response({"access_token": world.issue_token(grant.user, scope), "token_type": "Bearer", "scope": scope})


def verify_credentials(call: Call) -> Response:
    source = {"privacy": call.user.usual_visibility, "language": call.user.language, "sensitive": False}
    return json_response(call.views.account(call.user) | {"source": source})


def _page(body: str, status: int = 200) -> Response:
    return Response(status, f"<html><body><h1>Simulated Mastodon</h1>{body}</body></html>".encode(), "text/html")
