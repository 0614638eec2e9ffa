"""Text as a Mastodon server counts it, and whom it would notify."""

import re
from collections.abc import Callable

import regex

from publishing.networks.x.length import MAX_CHARACTERS
from publishing.text.links import find_links
from tenants.clients.mastodon.objects import Instance

_NAME = r"[A-Za-z0-9_]++(?:[.-]++[A-Za-z0-9_]++)*+"
_MENTION = re.compile(rf"(?<![=/\w])@(?P<name>{_NAME})(?P<domain>@\w++(?:[.-]++\w++)*+)?")
# Mastodon takes a path in any script up to the next space, and a query in any script too.
_IN_PATH = r"[^\s<>()?]"
_BRACKETS = rf"\((?:{_IN_PATH}|\({_IN_PATH}++\))++\)"
_PATH = rf"""/(?:(?:{_IN_PATH}|{_BRACKETS})*(?:[^\s()?!*"'「」<>;:=,.$%\[\]~&|@]|{_BRACKETS}))?"""
_QUERY_END = r"\w&=#/\-\u00a1-\ud7ff\U00010000-\U000efffd"
_QUERY = rf"\?(?:(?!\s)[{_QUERY_END}!?*'();:+$%\[\].,~|@^])*(?!\s)[{_QUERY_END}]"
LINK_TAIL = regex.compile(rf"(?::[0-9]+)?(?:{_PATH})?(?:{_QUERY})?")
_WORD_JOINER = "\u2060"
# The bound keeps an endless pile of accents, or of flag letters, quick to scan.
_SLICE = 2000
_GRAPHEME = regex.compile(r"\X")


def length(text: str, instance: Instance) -> int:
    """Count as Mastodon does. Other servers count in ways that they do not state, so for them the dearest is taken."""
    if len(text) > MAX_CHARACTERS:
        return len(text)
    reserved = instance.characters_reserved_per_url
    if not instance.is_mastodon:
        return len(_rewritten(text, links=lambda link: link.ljust(reserved), prose=str))
    counted = _rewritten(text, links=lambda _: "x" * reserved, prose=without_mention_domains)
    return _graphemes(counted)


def without_bare_mentions(text: str) -> str:
    """Keep `@name` from notifying whoever has that name on the user's server. It looks the same."""

    def disarmed(mention: re.Match[str]) -> str:
        return mention[0] if mention["domain"] else f"@{_WORD_JOINER}{mention['name']}"

    if "@" not in text or len(text) > MAX_CHARACTERS:
        return text
    return _rewritten(text, links=str, prose=lambda prose: _MENTION.sub(disarmed, prose))


def without_mention_domains(text: str) -> str:
    return _MENTION.sub(r"@\g<name>", text)


def _rewritten(text: str, *, links: Callable[[str], str], prose: Callable[[str], str]) -> str:
    """Only a link with a scheme is a link here."""
    pieces, position = [], 0
    for link in find_links(text, LINK_TAIL):
        if link.url.lower().startswith(("http://", "https://")):
            pieces += [prose(text[position : link.start]), links(link.url)]
            position = link.end
    return "".join([*pieces, prose(text[position:])])


def _graphemes(text: str) -> int:
    return sum(len(_GRAPHEME.findall(text[start : start + _SLICE])) for start in range(0, len(text), _SLICE))
