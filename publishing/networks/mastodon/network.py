from collections.abc import Mapping

from publishing.models import Draft, Hold
from publishing.networks.base import Account, Field, Network
from publishing.networks.mastodon.publisher import MastodonPublisher, limits_of
from publishing.networks.mastodon.rules import MastodonRules
from publishing.networks.mastodon.sources import check_at_home
from tenants.clients.mastodon.client import MastodonClient
from tenants.clients.mastodon.signin import SCOPES, find_server
from tenants.context import Context
from tenants.errors import InvalidInput


class Mastodon(Network):
    key = "mastodon"
    fields = (
        Field("SERVER", "The account’s server, such as mastodon.social."),
        Field("ACCESS_TOKEN", f"From Preferences → Development there, with the scopes {SCOPES}.", is_secret=True),
    )
    rules = MastodonRules
    publisher = MastodonPublisher

    def identify(self, context: Context, values: Mapping[str, str]) -> Account:
        token = values["ACCESS_TOKEN"]
        if not token.isascii():
            raise InvalidInput("ACCESS_TOKEN has unusual characters in it. Copy it again.")
        server = find_server(context.web(), values["SERVER"])
        # Asked first and with no token, so that a mistyped address is never given one.
        instance = MastodonClient(context.web(), server).instance()
        me = MastodonClient(context.web(), server, token).me()
        handle = f"{me.username}@{instance.domain or server.partition('://')[2]}"
        return Account(me.id, handle, server, limits_of(instance, me), {"ACCESS_TOKEN": token})

    def check_source(self, context: Context, draft: Draft) -> Hold.Reason | None:
        return check_at_home(context, draft)
