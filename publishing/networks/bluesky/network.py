"""Connecting a Bluesky account, by its handle and an app password."""

import re
from collections.abc import Mapping

from django.conf import settings

from publishing.models import Draft, Hold
from publishing.networks.base import Account, Field, Network
from publishing.networks.bluesky.addresses import parse_post_url
from publishing.networks.bluesky.publisher import BlueskyPublisher, limits_of
from publishing.networks.bluesky.rules import BlueskyRules
from tenants.clients.bluesky import identity, sessions
from tenants.clients.bluesky.records import uri_of
from tenants.clients.bluesky.xrpc import call, reading
from tenants.clients.web.guarded import origin
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.logins import secrets_of
from tenants.parsing.decoding import strip_invisible

_PROFILE_URL = re.compile(r"(?:https?://)?bsky\.app/profile/([^/?#]+).*")
_MAX_HANDLE = 253


class Bluesky(Network):
    key = "bluesky"
    fields = (
        Field("HANDLE", "Such as name.bsky.social."),
        Field("APP_PASSWORD", "From Settings → Privacy and security → App passwords.", is_secret=True),
        Field("SERVER", "Your own server, if it cannot be found from the handle.", is_required=False),
    )
    rules = BlueskyRules
    publisher = BlueskyPublisher
    has_global_ids = True

    def identify(self, context: Context, values: Mapping[str, str]) -> Account:
        handle, password = clean_handle(values["HANDLE"]), values["APP_PASSWORD"]
        if typed := values.get("SERVER"):
            server = origin(typed if "://" in typed else f"https://{typed}")
        else:
            server = _find_server(context, handle)
        session = sessions.log_in(context.web(), server, handle, password)
        secrets = {"APP_PASSWORD": password, **secrets_of(session)}
        return Account(session.did, handle, server, limits_of(is_unverified=session.is_unverified), secrets)

    def check_source(self, context: Context, draft: Draft) -> Hold.Reason | None:
        if not (address := parse_post_url(draft.source_url)):
            return None
        appview, did = settings.BLUESKY_API_URL, address.author
        web = context.web(appview)
        if not did.startswith("did:") and not (did := identity.resolve_handle(web, appview, did)):
            return Hold.Reason.SOURCE_DELETED
        answer = call(web, appview, "GET app.bsky.feed.getPosts", params={"uris": uri_of(did, address.key)})
        with reading():
            return None if answer["posts"] else Hold.Reason.SOURCE_DELETED


def clean_handle(typed: str) -> str:
    """Take a handle, with or without its @, or a link to the profile."""
    typed = strip_invisible(typed).strip().lower()
    handle = link[1] if (link := _PROFILE_URL.fullmatch(typed)) else typed.removeprefix("@")
    if len(handle) > _MAX_HANDLE or not re.fullmatch(identity.HANDLE, handle):
        raise InvalidInput("That is not a whole Bluesky handle. One looks like name.bsky.social.")
    return handle


def _find_server(context: Context, handle: str) -> str:
    directory = context.web(settings.BLUESKY_API_URL, settings.PLC_API_URL)
    if not (did := identity.resolve_handle(directory, settings.BLUESKY_API_URL, handle)):
        raise InvalidInput(f"There is no @{handle} on Bluesky. Check the spelling.")
    return identity.find_server(directory, did, handle, plc_url=settings.PLC_API_URL)
