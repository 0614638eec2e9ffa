"""Sign in with X, by PIN."""

import html
from urllib.parse import urlencode

from ..service import random_token
from ..wire import Refusal, Request, Response
from . import oauth
from .models import App, SignIn
from .problems import unauthorized
from .world import World

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Simulated X sign-in</title>
<body style="font: 18px system-ui; text-align: center; margin-top: 20vh"><p>Simulated X sign-in</p>{}</body></html>"""


def request_token(world: World, request: Request) -> Response:
    signed = oauth.credentials(request)
    app = _app(world, signed)
    world.verifier.verify(request, signed, app.secret)
    if (request.query | request.form | signed).get("oauth_callback") != "oob":
        message = "Callback URL not approved for this client application."
        raise Refusal(403, {"errors": [{"code": 415, "message": message}]})
    token = random_token(27)
    sign_in = world.sign_ins[token] = SignIn(app, random_token(32))
    return _form(oauth_token=token, oauth_token_secret=sign_in.secret, oauth_callback_confirmed="true")


def authorize_page(world: World, request: Request) -> Response:
    if request.query.get("oauth_token") not in world.sign_ins:
        return _page(403, "<h1>This link has expired</h1>")
    if world.browser_user is None:
        return _page(403, "<h1>Nobody is signed in to X in this browser</h1>")
    pin = world.authorize(request.target, world.browser_user)
    handle = html.escape(world.browser_user.handle)
    return _page(200, f'<h1 id="pin">{pin}</h1><p>Send this PIN to the bot to connect @{handle}.</p>')


def access_token(world: World, request: Request) -> Response:
    signed = oauth.credentials(request)
    given = request.query | request.form | signed
    sign_in = world.sign_ins.get(given.get("oauth_token", ""))
    if sign_in is None or _app(world, signed) is not sign_in.app:
        raise unauthorized()
    world.verifier.verify(request, signed, sign_in.app.secret, sign_in.secret)
    if sign_in.user is None or given.get("oauth_verifier") != sign_in.pin:
        return Response(401, b"Error processing your OAuth request: Invalid oauth_verifier parameter", "text/plain")
    del world.sign_ins[given["oauth_token"]]
    keys = world.issue_keys(sign_in.user, app=sign_in.app)
    return _form(
        oauth_token=keys.access_token,
        oauth_token_secret=keys.access_secret,
        user_id=str(keys.user.id),
        screen_name=keys.user.handle,
    )


def _app(world: World, signed: dict[str, str]) -> App:
    if not (app := world.apps.get(signed.get("oauth_consumer_key", ""))):
        raise unauthorized()
    return app


def _form(**values: str) -> Response:
    return Response(200, urlencode(values).encode(), "application/x-www-form-urlencoded")


def _page(status: int, content: str) -> Response:
    return Response(status, _PAGE.format(content).encode(), "text/html; charset=utf-8")
