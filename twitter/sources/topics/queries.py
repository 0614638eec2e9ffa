"""The words of a search, from what a user typed."""

import re
from urllib.parse import parse_qs

from tenants.clients.errors import Refused
from twitter.sources.text import line
from twitter.sources.web import path_of

MAX_QUERY = 100


def query_in(typed: str, prefix: re.Pattern[str], page: str) -> str | None:
    """The words after the prefix, or in a link to the site's own search page. None if it is neither."""
    if match := prefix.match(typed):
        return typed[match.end() :]
    host, path = path_of(typed)
    if "/".join([host, *path]) != page:
        return None
    asked = parse_qs(typed.partition("?")[2].partition("#")[0])
    return (asked.get("q") or asked.get("query") or [""])[0]


def checked(query: str | None) -> str:
    if not (words := line(query)):
        raise Refused("A search needs some words.")
    if len(words) > MAX_QUERY:
        raise Refused(f"A search can have up to {MAX_QUERY} characters.")
    return words
