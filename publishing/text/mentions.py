"""@handles, as any of the networks writes them."""

import re
from collections.abc import Callable

from publishing.text.links import WHOLE, find_links

_NAME = r"[A-Za-z0-9_]+(?:[.-]+[A-Za-z0-9_]+)*"
_MENTION = re.compile(rf"(?<![A-Za-z0-9_@＠])[@＠]++({_NAME}(?:@{_NAME})?)")


def without_mentions(text: str, is_foreign: Callable[[str], bool]) -> tuple[str, list[str]]:
    """Take the @ off each handle that `is_foreign`. Returns the text and those handles. Links are left alone."""
    dropped: list[str] = []
    links = find_links(text, WHOLE) if "@" in text else []

    def replace(mention: re.Match[str]) -> str:
        is_in_link = any(link.start < mention.start() < link.end for link in links)
        if is_in_link or not is_foreign(mention[1]):
            return mention[0]
        dropped.append(mention[1])
        return mention[1]

    return _MENTION.sub(replace, text), dropped


def handles_in(text: str) -> set[str]:
    """In lower case, and with no @ in front."""
    return {handle.lower() for handle in without_mentions(text, lambda _: True)[1]}
