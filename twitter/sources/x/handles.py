"""Handles and links to posts, in the forms that people paste."""

import re
from typing import NamedTuple

from tenants.errors import InvalidInput
from tenants.parsing.decoding import strip_invisible

_MAX_POST_ID = 2**63 - 1
_HANDLE = r"[A-Za-z0-9_]{1,15}"
_SITE = r"(?:https?://)?(?:(?:www|mobile|m)\.)?(?:x|twitter|fxtwitter|vxtwitter|fixupx)\.com/(?:#!/)?"
_FLAGS = re.IGNORECASE | re.ASCII

_SEPARATORS = re.compile(r"[\s,;，；、،]+")
_WRAPPING = "\"'“”‘’«»<>()[].:!"
_AT_HANDLE = re.compile(rf"[@＠]({_HANDLE})")
_ACCOUNT_LINK = re.compile(rf"{_SITE}@?({_HANDLE})(?:[/?#].*)?", _FLAGS)
_FOLLOW_LINK = re.compile(rf"{_SITE}intent/(?:follow|user)\?(?:.*&)?screen_name=({_HANDLE})(?:&.*)?", _FLAGS)
_LIST_LINK = re.compile(rf"{_SITE}(?:i|{_HANDLE})/lists/(\d{{1,19}})(?:[/?#].*)?", _FLAGS)
_POST_LINK = re.compile(
    rf"(?<![\w.@/-]){_SITE}(?:i/web|(?P<handle>{_HANDLE}))/status(?:es)?/(?P<id>\d{{1,19}})(?!\w)"
    r"(?:[/?#][\w/?#&=%+.~-]*[\w/=-]|/)?",
    _FLAGS,
)

# X's own pages sit at the same level as profiles.
_RESERVED_PATHS = re.compile(
    "about|account|bookmarks|communities|compose|download|explore|hashtag|help|home|i|intent|jobs|lists|login|logout"
    "|messages|notifications|oauth|privacy|search|settings|share|signup|tos",
    _FLAGS,
)


class PostLink(NamedTuple):
    id: int
    handle: str | None
    url: str  # as it stood in the text, so that the caller can cut it out


def parse_handles(text: str) -> tuple[list[str], list[str]]:
    """Return the distinct handles that `text` names with an @ or a link, and the pieces that name none."""
    handles: dict[str, str] = {}
    rejected: list[str] = []
    for piece in filter(None, _SEPARATORS.split(strip_invisible(text))):
        if handle := _handle_in(piece.strip(_WRAPPING)):
            handles.setdefault(handle.lower(), handle)
        else:
            rejected.append(piece)
    return list(handles.values()), list(dict.fromkeys(rejected))


def names_x(piece: str) -> bool:
    """Whether this is a link to anything on X."""
    return bool(re.match(_SITE, f"{piece}/", _FLAGS))


def list_id_in(piece: str) -> int | None:
    match = _LIST_LINK.fullmatch(piece)
    return int(match[1]) if match and int(match[1]) <= _MAX_POST_ID else None


def find_post_link(text: str) -> PostLink | None:
    """Return the first link to a post in `text`."""
    for match in _POST_LINK.finditer(text):
        post_id, handle = int(match["id"]), match["handle"]
        if 0 < post_id <= _MAX_POST_ID:
            return PostLink(post_id, handle if handle and not _RESERVED_PATHS.fullmatch(handle) else None, match[0])
    return None


def link_in(text: str) -> PostLink:
    link = find_post_link(text)
    if link is None:
        raise InvalidInput("That is not a link to a post. One looks like https://x.com/nasa/status/123.")
    return link


def post_url(handle: str, post_id: int | str) -> str:
    return f"https://x.com/{handle or 'i'}/status/{post_id}"


def _handle_in(piece: str) -> str | None:
    if match := _AT_HANDLE.fullmatch(piece) or _FOLLOW_LINK.fullmatch(piece):
        return match[1]
    if (match := _ACCOUNT_LINK.fullmatch(piece)) and not _RESERVED_PATHS.fullmatch(match[1]):
        return match[1]
    return None
