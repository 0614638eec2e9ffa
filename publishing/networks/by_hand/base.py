"""Posting by hand: when a post is due, its user is handed the text, the files and a link to the place's composer."""

import re
from collections.abc import Mapping
from typing import ClassVar

from publishing.networks.base import Account, Network, Rules
from publishing.networks.composers import filled_in
from publishing.text.counting import utf16_length
from publishing.text.links import WHOLE
from tenants.context import Context
from tenants.errors import InvalidInput

BY_HAND = " by hand"


class ByHandRules(Rules):
    """A place sets its `limit`, and these."""

    link_tail = WHOLE
    profile = ""  # with {handle}
    composer = ""  # with {text}
    # Whether the composer has the text on a phone too.
    fills_in = True
    # What follows "https://" in a link to one of the account's posts. It may have {handle}.
    post_link = ""

    @property
    def place(self) -> str:
        return self.connection.network_name.removesuffix(BY_HAND)

    def length(self, text: str) -> int:
        return utf16_length(text)

    def is_own_handle(self, handle: str) -> bool:
        """Its handles look like X's, and the same one may be a stranger's here."""
        return False

    def composer_url(self, text: str, *, quoting: str = "") -> str:
        return filled_in(self.composer, text)

    def is_own_post(self, url: str) -> bool | None:
        if not self.post_link:
            return None
        pattern = self.post_link.replace("{handle}", re.escape(self.connection.handle))
        return bool(re.match(rf"https?://(?:\w+\.)?{pattern}", url, re.IGNORECASE))

    def profile_url(self) -> str:
        return self.profile.format(handle=self.connection.handle)


class ByHand(Network):
    """It needs no keys, and makes no request."""

    publisher = None
    place: ClassVar[str]
    # Its group is the handle, in what the user types or in the address of their profile.
    handle_pattern: ClassVar[str]
    handle_rule: ClassVar[str]

    @property
    def name(self) -> str:
        return self.place + BY_HAND

    def identify(self, context: Context, values: Mapping[str, str]) -> Account:
        if not (found := re.fullmatch(self.handle_pattern, values["HANDLE"], re.IGNORECASE)):
            raise InvalidInput(self.handle_rule)
        return Account(found[1].lower(), found[1])


def handle_or_profile(site: str, handle: str) -> str:
    return rf"(?:(?:https?://)?(?:\w+\.)?{site})?@?({handle})/?(?:\?.*)?"
