"""Any other place, whose name, length and address the user gives."""

import re
from collections.abc import Mapping
from dataclasses import replace

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator

from publishing.networks.base import Account, Field
from publishing.networks.by_hand.base import BY_HAND, ByHand, ByHandRules
from publishing.networks.composers import filled_in
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.parsing.validation import number_between, within

_LONGEST = 25_000
_SHORTEST = 50
_MAX_NAME = 30
_MAX_LINK = 500


class OtherRules(ByHandRules):
    max_images = 10
    fills_in = False

    @property
    def limit(self) -> int:
        return int(self.connection.limits.get("length", _LONGEST))

    @property
    def joins_threads(self) -> bool:  # type: ignore[override]
        """Where a post may be long, people write one."""
        return self.limit > 1000

    def composer_url(self, text: str, *, quoting: str = "") -> str:
        return filled_in(self.connection.limits.get("link", ""), text)

    def profile_url(self) -> str:
        return self.composer_url("")


class OtherByHand(ByHand):
    key, place, rules = "other_by_hand", "Elsewhere", OtherRules
    fields = (
        Field("PLACE", "What is the place called? For example: Instagram.", is_required=False, has_spaces=True),
        Field("HANDLE", "What is your name or handle there?", has_spaces=True),
        Field("LENGTH", "How many characters may a post have there?", is_required=False),
        Field(
            "LINK",
            "At which address do you write a post there? If it has {text} in it, the post is put in its place.",
            is_required=False,
        ),
    )
    handle_pattern = r"@?([^@].{0,99})"
    handle_rule = "A handle has up to 100 characters."

    def identify(self, context: Context, values: Mapping[str, str]) -> Account:
        account, place = super().identify(context, values), within(values.get("PLACE", self.place), _MAX_NAME)
        limits: dict[str, object] = {}
        if length := re.sub(r"[,.](?=\d{3}$)", "", values.get("LENGTH", "")):
            limits["length"] = number_between(length, _SHORTEST, _LONGEST, what="The length")
        if link := values.get("LINK"):
            limits["link"] = _address(link)
        remote_id = f"{place.lower()}: {account.remote_id}"
        return replace(account, remote_id=remote_id, limits=limits, network_name=place + BY_HAND)


def _address(typed: str) -> str:
    """It is only ever opened by the user."""
    url = within(typed if "://" in typed else f"https://{typed}", _MAX_LINK)
    try:
        URLValidator(["http", "https"])(url)
    except ValidationError:
        raise InvalidInput("That is not a web address. It looks like https://example.com/new.") from None
    return url
