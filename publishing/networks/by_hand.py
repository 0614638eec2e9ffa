"""X by hand: free and with no keys. When a post is due, its user gets X's own composer, filled in."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from publishing.models import Draft, Media
from publishing.networks.base import Account, Field, Network, Rules
from publishing.networks.x.length import APPENDED_LINK_LENGTH
from publishing.networks.x.network import X
from publishing.networks.x.rules import XRules
from tenants.context import Context
from tenants.errors import InvalidInput


class ByHandRules(XRules):
    # The composer turns a link to a post into a quote.
    quote_room = APPENDED_LINK_LENGTH
    needs_fitting = Rules.needs_fitting
    can_reply = Rules.can_reply
    check_source_price = Rules.check_source_price
    delete_price = Rules.delete_price
    discount = Rules.discount

    def can_quote(self, draft: Draft) -> bool:
        return bool(draft.source_version)

    def price(self, text: str, media: Sequence[Media]) -> Decimal:
        return Decimal(0)


class XByHand(Network):
    key = "x_by_hand"
    fields = (Field("HANDLE", "Your handle on X."),)
    rules = ByHandRules
    publisher = None
    stands_in_for = X.key

    def identify(self, context: Context, values: Mapping[str, str]) -> Account:
        handle = values["HANDLE"].removeprefix("@")
        if not re.fullmatch(r"\w{1,15}", handle, re.ASCII):
            raise InvalidInput("A handle on X has up to 15 letters, digits and underscores.")
        return Account(handle.lower(), handle)
