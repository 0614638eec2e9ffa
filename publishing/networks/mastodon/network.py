from collections.abc import Mapping

from publishing.networks.base import Account, Field, Network
from publishing.networks.mastodon.publisher import MastodonPublisher
from publishing.networks.mastodon.rules import MastodonRules
from tenants.clients.mastodon.client import MastodonClient
from tenants.clients.mastodon.signin import SCOPES, find_server
from tenants.context import Context
from tenants.errors import InvalidInput
from twitter.sources.text import web_link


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
        limits = instance.model_dump() | me.source.model_dump() | {"url": web_link(me.url)}
        return Account(me.id, handle, server, limits, {"ACCESS_TOKEN": token})
