"""A draft that has no account yet. No network's limits apply until one is chosen."""

from publishing.networks.base import Rules
from publishing.networks.composers import x_composer
from publishing.text.links import find_links

MAX_TEXT = 25_000
_LINK_LENGTH = 23


class NoAccountRules(Rules):
    limit = MAX_TEXT
    # So that what a model writes fits whichever network is connected later.
    usual_limit = 280
    has_composer = True

    def length(self, text: str) -> int:
        """Every network shortens a link, or counts it as short."""
        return len(text) - sum(max(0, link.end - link.start - _LINK_LENGTH) for link in find_links(text))

    def is_own_handle(self, handle: str) -> bool:
        return True

    def composer_url(self, text: str, *, quoting: str = "") -> str:
        return x_composer(text=text, url=quoting)

    def profile_url(self) -> str:
        return ""
