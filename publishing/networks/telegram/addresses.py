"""Links to a channel and its posts. A channel with no public name has links that only its members can open."""

import re

# A channel's id is its number in links, taken from this.
_ID_BASE = -(10**12)
_LINK = re.compile(
    r"(?:https?://)?(?:t|telegram)\.me/(?:c/(?P<number>[0-9]{1,15})|(?:s/)?(?P<name>[a-z]\w{2,31}))"
    r"(?:/(?P<post>[0-9]{1,10}))?/?(?:\?.*)?",
    re.IGNORECASE | re.ASCII,
)


def channel_in(typed: str) -> str | None:
    """The id or @name that is typed, or that a link to the channel or to any of its posts has."""
    if link := _LINK.fullmatch(typed):
        return f"@{link['name']}" if link["name"] else str(_ID_BASE - int(link["number"]))
    if re.fullmatch(r"-[0-9]{13,16}", typed):
        return typed
    return f"@{name[1]}" if (name := re.fullmatch(r"@?([A-Za-z]\w{2,31})", typed, re.ASCII)) else None


def post_in(url: str, *, channel_id: str, name: str) -> int | None:
    """The id of the message that a link is to, if that is in this channel."""
    link = _LINK.fullmatch(url)
    is_here = (channel_in(url) or "").lower() in (channel_id, f"@{name}".lower())
    return int(link["post"]) if link and link["post"] and is_here else None


def channel_url(channel_id: str, name: str) -> str:
    return f"https://t.me/{name}" if name else f"https://t.me/c/{_ID_BASE - int(channel_id)}"
