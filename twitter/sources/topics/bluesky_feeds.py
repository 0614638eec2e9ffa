"""Bluesky's lists and custom feeds, through the public AppView."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from tenants.clients.errors import Reason, Refused
from twitter.sources import bluesky, chains
from twitter.sources.base import MAX_NEW_ENTRIES, Fetched, Json, OwnServers, Pace, Profile, reading_answer
from twitter.sources.text import line
from twitter.sources.web import NeedsLogin, Web, path_of

KIND, NAME = "bluesky_feed", "Bluesky list or feed"
IS_CERTAIN = True

_LIST, _FEED = "app.bsky.graph.list", "app.bsky.feed.generator"
_COLLECTIONS = {"lists": _LIST, "feed": _FEED}
_RECORD_KEY = re.compile(r"[\w.:~-]{1,200}", re.ASCII)
_PAGE = 50
_MISSING = "Bluesky has no such list or feed. It may have been deleted."


def recognises(typed: str) -> bool:
    return _named(typed) is not None


def ways_to_watch(words: str, own: OwnServers) -> dict[str, str]:
    return {}


def resolve(web: Web, typed: str) -> tuple[Profile, Fetched]:
    profile = look_up(web, typed)
    return profile, fetch(web, profile.address, {})


def look_up(web: Web, typed: str) -> Profile:
    actor, section, key = _named(typed) or ("", "", "")
    with reading_answer("Bluesky"):
        did = (
            actor if actor.startswith("did:") else _call(web, "com.atproto.identity.resolveHandle", handle=actor)["did"]
        )
        uri = f"at://{did}/{_COLLECTIONS[section]}/{key}"
        view = _view(web, uri)
        name = line(view.get("name") or view["displayName"])
    page = f"https://bsky.app/profile/{did}/{section}/{key}"
    return Profile(KIND, uri, name, name, line(view.get("description")), page, is_person=False)


def fetch(web: Web, address: str, cursor: Json) -> Fetched:
    method, subject = ("getListFeed", "list") if is_list(address) else ("getFeed", "feed")

    def page(**paging: Any) -> Json:
        found = _call(web, f"app.bsky.feed.{method}", **{subject: address}, **paging)
        if not found["feed"] and not found.get("cursor"):
            # One that has been deleted looks like a quiet one.
            _view(web, address)
        return found

    try:
        return read_pages(web, page, cursor)
    except NeedsLogin:
        message = "That feed is shown only to people who are logged in. Connect Bluesky, and send its link to /watch."
        raise Refused(message, Reason.LOGIN) from None


def read_pages(web: Web, page: Callable[..., Json], cursor: Json) -> Fetched:
    """Read a feed back to a post that has been seen. Times say nothing, because a feed may be in any order."""
    seen = cursor.get("seen", [])
    rows: list[Json] = []
    paging: Json = {}
    with reading_answer("Bluesky"):
        # A page can be short, or empty, with more behind it.
        for _ in range(MAX_NEW_ENTRIES // _PAGE):
            found = page(limit=_PAGE, **paging)
            rows += found["feed"][:_PAGE]
            paging = {"cursor": found.get("cursor")}
            is_met = not cursor or not paging["cursor"] or (bool(rows) and _row_id(rows[-1]) in seen)
            if is_met:
                break
        wanted = [row for row in rows if not _is_repost(row)]
        posts = [bluesky.anyones_post(row["post"]) for row in wanted]
        new = (post for post, row in zip(posts, wanted, strict=True) if _row_id(row) not in seen)
        entries = chains.join(new, others=posts, ancestors=partial(bluesky.ancestors, web, bluesky.anyones_post))
        ids = [_row_id(row) for row in rows]
    has_gap = not is_met and bool(ids) and set(seen).isdisjoint(ids)
    return Fetched(entries, {"seen": chains.remembered(seen, ids)}, has_gap=has_gap)


def pace(address: str) -> Pace:
    return bluesky.pace(address)


def stored_link(link: str, profile: Profile) -> str:
    return ""


def is_list(address: str) -> bool:
    return f"/{_LIST}/" in address


def _named(typed: str) -> tuple[str, str, str] | None:
    """The owner, the section and the key in a link."""
    host, path = path_of(typed)
    is_link = host == "bsky.app" and len(path) >= 4 and path[0] == "profile" and path[2] in _COLLECTIONS
    return (path[1].lower(), path[2], path[3]) if is_link and _RECORD_KEY.fullmatch(path[3]) else None


def _view(web: Web, uri: str) -> Json:
    if is_list(uri):
        return _call(web, "app.bsky.graph.getList", list=uri, limit=1)["list"]
    if feeds := _call(web, "app.bsky.feed.getFeedGenerators", feeds=uri)["feeds"]:
        return feeds[0]
    raise Refused(_MISSING, Reason.NOT_FOUND)


_call = partial(bluesky.call, missing=_MISSING)


def _is_repost(row: Json) -> bool:
    return row.get("reason", {}).get("$type", "").endswith("#reasonRepost")


def _row_id(row: Json) -> str:
    """A repost must not make the post itself look seen."""
    return ("repost " if _is_repost(row) else "") + line(row["post"]["uri"])
