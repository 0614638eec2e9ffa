"""The networks that can be published to. Code outside this package never asks which one it has."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from publishing.models import Draft, Hold
from publishing.networks.base import Network, Publisher, Rules, WriteOnlyPublisher
from publishing.networks.bluesky.network import Bluesky
from publishing.networks.by_hand import places
from publishing.networks.mastodon.network import Mastodon
from publishing.networks.no_account import NoAccountRules
from publishing.networks.telegram.network import Telegram
from publishing.networks.x.network import X
from tenants.clients.errors import ServiceError
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant

NETWORKS: dict[str, Network] = {
    network.key: network for network in (X(), Bluesky(), Mastodon(), Telegram(), *places.ALL)
}
_SECONDS_FOR_A_SOURCE = 5


def network_named(key: str) -> Network:
    if (network := NETWORKS.get(key.strip().lower().replace("-", "_"))) is None:
        raise InvalidInput(f"There is no network “{key[:40]}”. There are: {', '.join(NETWORKS)}.")
    return network


def rules_of(connection: Connection, options: Mapping[str, str] | None = None) -> Rules:
    return (NETWORKS[connection.network].rules if connection.network else NoAccountRules)(connection, options)


def stand_in_for(tenant: Tenant) -> Connection:
    """What takes the place of an account, for a draft that has none."""
    return Connection(chat=tenant)


def tightest(tenant: Tenant, connections: Sequence[Connection]) -> Rules:
    """The rules to write by for all these accounts: those of the one with the least room."""
    return min(map(rules_of, connections or [stand_in_for(tenant)]), key=lambda rules: (rules.usual_limit, rules.limit))


def is_by_hand(connection: Connection) -> bool:
    return NETWORKS[connection.network].publisher is None


def can_read(connection: Connection) -> bool:
    """Whether its posts, their numbers and its mentions can be read back."""
    publisher = NETWORKS[connection.network].publisher
    return publisher is not None and not issubclass(publisher, WriteOnlyPublisher)


def place_of(connection: Connection) -> str:
    """Where it posts, as a command or a spreadsheet names that: "x" with keys or by hand, "linkedin", "instagram"."""
    return "".join(filter(str.isalnum, rules_of(connection).place.lower()))


def publisher_of(context: Context, connection: Connection) -> Publisher:
    if (publisher := NETWORKS[connection.network].publisher) is None:
        raise InvalidInput(f"You publish as {connection} yourself, so I cannot do that there.")
    return publisher(context, connection)


def source_change(publisher: Publisher, draft: Draft) -> Hold.Reason | None:
    """Whether the post that a draft is about has gone or changed, on whichever network it is."""
    if change := publisher.check_source(draft):
        return change
    # A stranger's server that is down proves nothing, and must not hold up the user's own post.
    with suppress(ServiceError), publisher.context.deadline.narrowed(_SECONDS_FOR_A_SOURCE):
        changes = (network.check_source(publisher.context, draft) for network in NETWORKS.values())
        return next(filter(None, changes), None)
    return None
