"""Where posts and profiles are on the web."""

import re
from typing import NamedTuple

_POST_URL = re.compile(r"https://bsky\.app/profile/([\w.:%-]{1,253})/post/([\w.:~-]{1,512})/?(?:[?#].*)?", re.ASCII)


class PostAddress(NamedTuple):
    author: str  # a DID or a handle
    key: str


def profile_url(did: str) -> str:
    """By DID, so that it outlives a change of handle."""
    return f"https://bsky.app/profile/{did}"


def post_url(did: str, key: str) -> str:
    return f"{profile_url(did)}/post/{key}"


def parse_post_url(url: str) -> PostAddress | None:
    match = _POST_URL.fullmatch(url)
    return PostAddress(*match.groups()) if match else None
