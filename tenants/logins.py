"""Clients that are logged in to one of a user's accounts, for both reading and publishing."""

from django.conf import settings

from tenants.clients.bluesky.client import BlueskyClient
from tenants.clients.bluesky.sessions import Session
from tenants.connections import read_secrets, update_secrets
from tenants.context import Context
from tenants.models import Connection

# The name by which a PDS knows the AppView at an address. With no name, it asks its own.
_APPVIEWS = {"https://public.api.bsky.app": "did:web:api.bsky.app#bsky_appview"}


def bluesky_client(context: Context, account: Connection) -> BlueskyClient:
    secrets = read_secrets(account)
    return BlueskyClient(
        context.web(),
        account.server,
        Session(account.remote_id, secrets["ACCESS_TOKEN"], secrets["REFRESH_TOKEN"]),
        secrets["APP_PASSWORD"],
        keep=lambda renewed: update_secrets(account, secrets_of(renewed)),
        appview=_APPVIEWS.get(settings.BLUESKY_API_URL, ""),
    )


def secrets_of(session: Session) -> dict[str, str]:
    return {"ACCESS_TOKEN": session.access_token, "REFRESH_TOKEN": session.refresh_token}
