"""What a card says of each account: what it will get, and how far that has got."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from contentbot.bot.outbox.messages import Values
from publishing.accounts.variants import Variant
from publishing.models import Media
from tenants.connections import Accounts
from tenants.models import Connection

# What a row of buttons has room for on a phone, counting each button's mark and margins.
_ROW_CHARACTERS = 44
_BUTTON_MARGIN = 5


class Names:
    """Names accounts as briefly as tells them apart."""

    def __init__(self, accounts: Accounts) -> None:
        self._on_network = Counter(account.network_name for account in accounts.connected)

    def short(self, account: Connection) -> str:
        is_only_one = self._on_network[account.network_name] == 1 and account.is_connected
        return account.network_name if is_only_one else f"{account.network_name} @{account.handle}"

    def in_rows(self, entries: Iterable[Values]) -> list[list[Values]]:
        """Add the `name` of each entry's `account`, and lay them out as buttons."""
        named = [entry | {"name": self.short(entry["account"])} for entry in entries]
        widest = max((len(entry["name"]) for entry in named), default=0)
        across = max(1, min(3, _ROW_CHARACTERS // (widest + _BUTTON_MARGIN)))
        return [named[start : start + across] for start in range(0, len(named), across)]


def grouped(variants: Sequence[Variant], names: Names) -> list[Values]:
    """Put together the accounts that get the same, so that a card shows it once."""
    groups: list[list[Variant]] = []
    for variant in variants:
        if group := next((group for group in groups if group[0].is_like(variant)), None):
            group.append(variant)
        else:
            groups.append([variant])
    return [_group(group, names) for group in groups]


def files_to_show(variants: Sequence[Variant]) -> list[Media]:
    """Each file that is still to go, once, however many accounts get it."""
    unsent = (piece for variant in variants for piece in variant.pieces if not piece.is_sent)
    return list({media.file.name: media for piece in unsent for media in piece.media}.values())


def options_of(variant: Variant) -> list[Values]:
    offers = variant.rules.offers().items()
    return [{"offer": offer, "value": variant.options[name]} for name, offer in offers]


def _group(variants: list[Variant], names: Names) -> Values:
    pieces: list[Values] = [{"piece": piece, "lengths": defaultdict(list)} for piece in variants[0].pieces]
    for variant in variants:
        for entry, length in zip(pieces, variant.lengths, strict=True):
            limit = variant.rules.limit_with(entry["piece"].media)
            measure = f"{length}/{limit}" if variant.connection.pk else f"Length: {length}"
            entry["lengths"][measure].append(names.short(variant.connection))
    return {
        "first": variants[0],
        "pieces": [entry | {"lengths": list(entry["lengths"].items())} for entry in pieces],
        "members": [
            {
                "name": names.short(variant.connection),
                "variant": variant,
                "options": [option for option in options_of(variant) if option["value"]],
            }
            for variant in variants
        ],
        "is_joined": any(variant.is_joined for variant in variants),
        "is_overridden": all(variant.delivery.own_texts for variant in variants),
        "dropped": list(dict.fromkeys(handle for variant in variants for handle in variant.dropped_handles)),
    }
