"""Bluesky accounts, through the public AppView."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

from django.conf import settings

from tenants.clients.errors import Reason, Refused
from twitter.sources import chains
from twitter.sources.base import MAX_NEW_ENTRIES, Entry, Fetched, Follows, Json, Pace, Profile, reading_answer
from twitter.sources.text import line, plain, web_link
from twitter.sources.web import Web, host_of, path_of, require_success

KIND, NAME = "bluesky", "Bluesky"
IS_CERTAIN = False

_PAGE = 40
_FOLLOWS_PAGE = 100
_THREAD_HEIGHT = 100
_ACTOR = re.compile(r"@?((?:[a-z0-9-]{1,63}\.){1,9}[a-z][a-z0-9-]{0,62}|did:[a-z]+:[\w.:%-]{1,200})", re.I | re.A)
_MAX_HANDLE = 200
_MAX_LINKS = 100
_UNVERIFIED_HANDLE = "handle.invalid"
_NO_ACCOUNT = "Bluesky has no such account, or it is deactivated or suspended."
_LOGGED_IN_ONLY = "!no-unauthenticated"
_HIDING = {_LOGGED_IN_ONLY, "!hide", "!takedown"}
_WARNINGS = {
    "porn": "adult content",
    "sexual": "sexually suggestive",
    "nudity": "nudity",
    "graphic-media": "graphic media",
    "gore": "graphic media",
    "!warn": "flagged by moderators",
}


def recognises(typed: str) -> bool:
    return bool(_actor(typed))


def resolve(web: Web, typed: str) -> tuple[Profile, Fetched]:
    profile = _look_up(web, typed)
    return profile, fetch(web, profile.address, {})


def fetch(web: Web, address: str, cursor: Json) -> Fetched:
    """There is no way to ask for what is new, so pages are read back to where they overlap the last fetch."""
    with reading_answer("Bluesky"):
        seen, floor = set(cursor.get("seen", ())), cursor.get("floor", "")
        rows: list[Json] = []
        page: Json = {}
        while True:
            page = call(web, "app.bsky.feed.getAuthorFeed", actor=address, limit=_PAGE, cursor=page.get("cursor"))
            rows += page["feed"]
            is_over = not cursor or not page["feed"] or not page.get("cursor")
            is_met = is_over or _row_id(rows[-1]) in seen or _arrived_at(rows[-1]) <= floor
            if is_met or len(rows) >= MAX_NEW_ENTRIES:
                break
        own = [row for row in rows if "reason" not in row and row["post"]["author"]["did"] == address]
        for row in own:
            _require_public(row["post"]["author"])
        if not cursor and rows and page.get("cursor"):
            # Deleting a post brings an older one into view, which is not news.
            floor = _arrived_at(rows[-1])
        posts = [_post(row["post"], address) for row in own]
        new = (p for p, row in zip(posts, own, strict=True) if _row_id(row) not in seen and _arrived_at(row) >= floor)
        entries = chains.join(new, others=posts, ancestors=partial(ancestors, web, partial(_post, did=address)))
        ids = chains.remembered(cursor.get("seen", []), [_row_id(row) for row in rows])
        handle = line(own[0]["post"]["author"]["handle"], _MAX_HANDLE) if own else ""
        named = {"handle": handle} if handle not in ("", _UNVERIFIED_HANDLE) else {}
        return Fetched(entries, {"seen": ids, "floor": floor, **named}, has_gap=not is_met)


def follows(web: Web, typed: str, *, most: int) -> Follows:
    profile = _look_up(web, typed)
    with reading_answer("Bluesky"):
        found: list[Json] = []
        page: Json = {}
        while not page or (page.get("cursor") and page["follows"] and len(found) <= most):
            query: Json = {"actor": profile.address, "limit": _FOLLOWS_PAGE, "cursor": page.get("cursor")}
            page = call(web, "app.bsky.graph.getFollows", **query)
            found += page["follows"]
        members = [_profile(actor) for actor in found if not _labels(actor) & _HIDING]
        return Follows(profile, members, hidden=len(found) - len(members))


def profile_link(server: str, handle: str) -> str:
    return f"https://bsky.app/profile/{handle}"


def pace(address: str) -> Pace:
    return Pace(host_of(settings.BLUESKY_API_URL), fetches=2500, seconds=300)


def stored_link(link: str, profile: Profile) -> str:
    _, path = path_of(link)
    is_theirs = path[2:3] == ["post"] and path[3:] and _actor(link).lower() in (profile.address, profile.handle)
    return f"{profile.page_url}/post/{path[3]}" if is_theirs else ""


def _actor(typed: str) -> str:
    host, path = path_of(typed)
    match = _ACTOR.fullmatch(path[1] if host == "bsky.app" and path[:1] == ["profile"] and path[1:] else typed)
    return match[1] if match else ""


def _look_up(web: Web, typed: str) -> Profile:
    with reading_answer("Bluesky"):
        actor = call(web, "app.bsky.actor.getProfile", actor=_actor(typed).lower())
        _require_public(actor)
        return _profile(actor)


def call(web: Web, method: str, *, missing: str = _NO_ACCOUNT, **query: Any) -> Json:
    given = {name: value for name, value in query.items() if value is not None}
    reply = web.get(f"{settings.BLUESKY_API_URL}/xrpc/{method}", params=given, trusted=settings.BLUESKY_API_URL)
    if reply.status == 400:
        raise Refused(missing, Reason.NOT_FOUND)
    return require_success(reply).json()


def _require_public(actor: Json) -> None:
    """The API serves these posts all the same, and leaves it to apps to do as the author asks."""
    if _LOGGED_IN_ONLY in _labels(actor):
        raise Refused("Its author has asked to be shown only to people who are logged in to Bluesky.", Reason.PROTECTED)


def warning_on(*things: Json) -> str:
    """Put into words the labels on posts or their authors that call for a content warning."""
    labels = {label for thing in things for label in _labels(thing)}
    return ", ".join(sorted({words for label, words in _WARNINGS.items() if label in labels}))


def _labels(thing: Json) -> set[str]:
    return {label["val"] for label in thing.get("labels") or () if not label.get("neg")}


def _profile(actor: Json) -> Profile:
    did, handle = line(actor["did"]), line(actor["handle"])
    name, bio = line(actor.get("displayName")) or handle, line(actor.get("description"))
    return Profile(KIND, did, handle, name, bio, web_link(f"https://bsky.app/profile/{did}"))


def _row_id(row: Json) -> str:
    """A post can be reposted again, and that is a new row: taking it for the old one would end the paging early."""
    return (f"{_arrived_at(row)} " if "reason" in row else "") + row["post"]["uri"].rpartition("/")[2]


def _arrived_at(row: Json) -> str:
    return row.get("reason", {}).get("indexedAt") or row["post"]["indexedAt"]


def ancestors(web: Web, post_of: Callable[[Json], chains.Post], uri: str) -> list[chains.Post]:
    try:
        above = call(web, "app.bsky.feed.getPostThread", uri=uri, depth=0, parentHeight=_THREAD_HEIGHT)["thread"]
    except Refused:
        return []
    found = []
    while "post" in (above := above.get("parent") or {}):
        found.append(post_of(above["post"]))
    return found


def anyones_post(view: Json) -> chains.Post:
    """A post among many people's. It is left out if its author hides from strangers, or the reader has muted them."""
    author = view["author"]
    post, viewer = _post(view, author["did"]), author.get("viewer") or {}
    is_hidden = _labels(author) & _HIDING or any(map(viewer.get, ("muted", "blocking", "blockedBy")))
    return post._replace(entry=None) if is_hidden else post.by(line(author["handle"], _MAX_HANDLE))


def _post(view: Json, did: str) -> chains.Post:
    reply = view["record"].get("reply") or {}
    uris = [view["uri"], *(reply[end]["uri"] for end in ("root", "parent") if reply)]
    is_shown = all(uri.startswith(f"at://{did}/") for uri in uris) and not _labels(view) & _HIDING
    return chains.Post(view["uri"], reply["parent"]["uri"] if reply else None, _entry(view, did) if is_shown else None)


def _entry(view: Json, did: str) -> Entry:
    embed = view.get("embed") or {}
    media = embed.get("media") or embed
    card = media.get("external") or {}
    text = text_of(view["record"])
    if card and card["uri"] not in text:
        text = f"{text}\n{card['uri']}"
    files = media.get("images") or media.get("items") or ([media] if "playlist" in media else [])
    quoted = _quoted(embed)
    extras = {
        "quoted": quoted and plain(f"@{quoted['author']['handle']}: {text_of(quoted['value'])}"),
        "link_title": line(card.get("title")),
        "pictures": [line(file.get("alt")) for file in files],
        "content_warning": warning_on(view, view["author"], quoted),
    }
    return Entry(
        key=line(view["uri"]),
        link=web_link(f"https://bsky.app/profile/{did}/post/{view['uri'].rpartition('/')[2]}"),
        text=plain(text),
        posted_at=min(datetime.fromisoformat(view["indexedAt"]).astimezone(UTC), datetime.now(UTC)),
        extras={name: value for name, value in extras.items() if value},
    )


def _quoted(embed: Json) -> Json:
    """The quoted post, if it is still there and its own author lets it be shown."""
    record = embed.get("record") or {}
    record = record.get("record") or record
    is_shown = "value" in record and not (_labels(record) | _labels(record["author"])) & _HIDING
    return record if is_shown else {}


def text_of(record: Json) -> str:
    """With each link in full. What is shown of one may be shortened, or be other words altogether."""
    text = record.get("text", "").encode(errors="replace")
    links = [
        (facet["index"]["byteStart"], facet["index"]["byteEnd"], feature["uri"].encode(errors="replace"))
        for facet in record.get("facets") or ()
        for feature in facet["features"]
        if "uri" in feature
    ]
    for start, end, uri in sorted(links[:_MAX_LINKS], reverse=True):
        shown = text[start:end]
        text = text[:start] + (uri if shown.rstrip(b".") in uri else shown + b" (" + uri + b")") + text[end:]
    return text.decode(errors="ignore")
