"""RSS, Atom and JSON feeds, and sites that have one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from tenants.clients.errors import Refused
from tenants.clients.web.guarded import Reply
from twitter.sources import mastodon
from twitter.sources.base import LATEST, MAX_NEW_ENTRIES, Entry, Fetched, Json, Pace, Profile
from twitter.sources.feeds.address_keys import OWN_LINK, Keys
from twitter.sources.feeds.discovery import ACCEPT, announced_actors, find_feed, open_page
from twitter.sources.feeds.formats import Document, Item, parse_feed, within_caps
from twitter.sources.feeds.identity import Memory
from twitter.sources.feeds.link_items import with_discussion
from twitter.sources.markup import Content, content_of, line_of
from twitter.sources.text import bare_link, line
from twitter.sources.web import Web, host_of, path_of, require_success

KIND, NAME = "feed", "Feed"
IS_CERTAIN = False

# More unseen items than this at once, all this old and older than the rest, are the feed's archive coming back.
_MOST_BACKDATED = 10
OLD_AFTER = timedelta(days=14)
# A publisher's wish to be asked less often than every cycle is kept up to here. Many set it by mistake.
_SHORTEST_REST = timedelta(minutes=15)
_LONGEST_REST = timedelta(hours=2)
_MAX_PICTURES = 4
_SITE = re.compile(r"([\w-]+\.)+[^\W\d_][\w-]+(:\d+)?|(\d+\.){3}\d+(:\d+)?|localhost:\d+")
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


def recognises(typed: str) -> bool:
    host, _ = path_of(typed)
    return host != "bsky.app" and (bool(re.match(r"\S*://", typed)) or bool(_SITE.fullmatch(host)))


def resolve(web: Web, typed: str) -> tuple[Profile, Fetched]:
    url = web.with_scheme(re.sub(r"(?i)^feed://", "https://", typed))
    with _knowing_of_reddit(url):
        url, first = open_page(web, url)
        # A profile has a feed too, but one that splits threads and leaves out content warnings.
        for actor in announced_actors(first):
            if found := mastodon.resolve_actor(web, actor):
                return found
        return find_feed(web, url, first, _first_read)


def _first_read(reply: Reply, address: str) -> tuple[Profile, Fetched]:
    document = parse_feed(reply)
    title = line_of(document.title) or reply.url.host
    # The address itself may hold a secret, and the page is shown on buttons.
    page = document.site or str(reply.url.join("/"))
    profile = Profile(KIND, address, title, title, line_of(document.description), page, is_person=False, is_secret=True)
    keys = Keys(address, str(reply.url))
    return keys.out_of_profile(profile), keys.out_of_fetched(_take(reply, document, {}))


def fetch(web: Web, address: str, cursor: Json, *, trusted: str = "") -> Fetched:
    headers = {ask: cursor[given] for given, ask in _VALIDATORS.items() if cursor.get(given)}
    with _knowing_of_reddit(address):
        reply = web.get(cursor.get("moved_to", address), headers=ACCEPT | headers, trusted=trusted)
        if reply.status == 304 and headers:
            return Fetched([], cursor | _validators(reply), not_before=_not_before(reply, cursor.get("lifetime", 0)))
        fetched = within_caps(_read_and_take, require_success(reply), cursor)
    return fetched if trusted else Keys(address, str(reply.url)).out_of_fetched(fetched)


def feed_of(address: str) -> str:
    return address


def pace(address: str) -> Pace:
    usual = Pace(host_of(address), has_one_limit=False)
    return usual._replace(fetches=1, seconds=60) if _is_reddit(address) else usual


def stored_link(link: str, profile: Profile) -> str:
    is_on_site = path_of(link)[0] in (path_of(profile.page_url)[0], path_of(profile.address)[0])
    return (Keys(profile.address).out_of_link(link) or link) if is_on_site else ""


def _is_reddit(address: str) -> bool:
    return f".{path_of(address)[0].partition(':')[0]}".endswith(".reddit.com")


@contextmanager
def _knowing_of_reddit(address: str) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        if not _is_reddit(address):
            raise
        raise Refused(f"Reddit is reported to have ended its feeds in November 2026. {error}", error.reason) from None


def _read_and_take(reply: Reply, cursor: Json) -> Fetched:
    return _take(reply, parse_feed(reply), cursor)


def _take(reply: Reply, document: Document, cursor: Json) -> Fetched:
    now = datetime.now(UTC)
    memory = Memory(document, seen=cursor.get("seen", []), shared=cursor.get("shared", []))
    newest = cursor.get("newest", 0)
    archive = _archive_among(memory.new, document, newest, now) if cursor else set()
    new = [item for item in memory.new if item not in archive]
    if all(item.date for item in new):
        new.sort(key=lambda item: item.date or now)
    taken = new[-MAX_NEW_ENTRIES:] if cursor else new[-LATEST:]
    old = sorted(archive, key=lambda item: item.date or now)[-MAX_NEW_ENTRIES:]
    dates = (min(item.date, now).timestamp() for item in document.items if item.date)
    lifetime = document.lifetime.total_seconds()
    moved_to = str(reply.url) if reply.has_moved else cursor.get("moved_to")
    return Fetched(
        entries=[
            _entry(item, memory.key(item), document.site, now, is_archive=item in archive) for item in taken + old
        ],
        cursor={
            "seen": memory.seen,
            "shared": memory.shared,
            "newest": max(newest, *dates, 0),
            "lifetime": lifetime,
            **({"moved_to": moved_to} if moved_to else {}),
            **_validators(reply),
        },
        has_gap=bool(cursor) and len(new) > len(taken),
        not_before=_not_before(reply, lifetime),
        keys=[] if cursor else [memory.key(item) for item in new[-MAX_NEW_ENTRIES:-LATEST]],
    )


def _archive_among(new: list[Item], document: Document, newest: float, now: datetime) -> set[Item]:
    known = (item.date.timestamp() for item in set(document.items).difference(new) if item.date)
    before = min(min(known, default=newest), (now - OLD_AFTER).timestamp())
    old = {item for item in new if item.date and item.date.timestamp() < before}
    return old if len(old) > _MOST_BACKDATED else set()


def _entry(item: Item, key: str, site: str, now: datetime, *, is_archive: bool) -> Entry:
    content = _fullest(item.bodies)
    # Tracking pixels and icons have no alt text, so only described pictures are counted.
    pictures = [line(alt) for alt in content.pictures[:_MAX_PICTURES]] or [""] * item.has_picture
    # Its file's address may hold a subscriber's key, so it is not a link to publish.
    is_episode = item.enclosure and bare_link(item.link) in ("", bare_link(site))
    extras = {"pictures": pictures, OWN_LINK: is_episode and item.enclosure}
    is_dated = item.date and item.date.timestamp() > 0
    entry = Entry(
        key=key,
        link="" if is_episode else item.link,
        title=line_of(item.title),
        text=content.text,
        posted_at=min(item.date, now) if item.date and is_dated else now,
        extras={name: value for name, value in extras.items() if value},
        is_archive=is_archive,
    )
    return with_discussion(entry, item.comments)


def _fullest(bodies: tuple[str, ...]) -> Content:
    """The full text, unless it is only a picture or a stub beside its own summary."""
    contents = [content_of(body) for body in bodies] or [Content("", [])]
    longest = max(len(content.text) for content in contents)
    text = next(content.text for content in contents if 2 * len(content.text) >= longest)
    return Content(text, max((content.pictures for content in contents), key=len))


def _validators(reply: Reply) -> dict[str, str]:
    given = {name: reply.headers.get(name, "") for name in _VALIDATORS}
    return {name: value for name, value in given.items() if re.fullmatch(r"[ -~]{1,500}", value)}


def _not_before(reply: Reply, lifetime: float) -> datetime | None:
    max_age = re.search(r"\bmax-age=(\d{1,9})", reply.headers.get("cache-control", ""))
    rest = timedelta(seconds=max(lifetime, int(max_age[1]) if max_age else 0))
    return datetime.now(UTC) + min(rest, _LONGEST_REST) if rest > _SHORTEST_REST else None
