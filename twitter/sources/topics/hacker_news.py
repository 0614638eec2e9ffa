"""A search of Hacker News's stories, through Algolia's API. It needs no key."""

import re
from datetime import UTC, datetime
from urllib.parse import urlencode

from django.conf import settings

from twitter.sources import chains
from twitter.sources.base import MAX_NEW_ENTRIES, Entry, Fetched, Json, OwnServers, Pace, Profile, reading_answer
from twitter.sources.markup import content_of
from twitter.sources.text import line, web_link
from twitter.sources.topics.queries import checked, query_in
from twitter.sources.web import Web, host_of, require_success

KIND, NAME = "hacker_news", "Hacker News search"
IS_CERTAIN = True

_PREFIX = re.compile(r"(?:hn|hacker ?news) search:", re.IGNORECASE)
_PAGE = "hn.algolia.com"
_FIRST_FETCH = 20
# A story may reach the index later than a newer one.
_OVERLAP_SECONDS = 6 * 3600


def recognises(typed: str) -> bool:
    return query_in(typed, _PREFIX, _PAGE) is not None


def ways_to_watch(words: str, own: OwnServers) -> dict[str, str]:
    return {"Search Hacker News": f"hn search: {words.removeprefix('#')}"}


def resolve(web: Web, typed: str) -> tuple[Profile, Fetched]:
    words = checked(query_in(typed, _PREFIX, _PAGE))
    name, page = f"“{words}” on Hacker News", f"https://{_PAGE}/?{urlencode({'q': words})}"
    profile = Profile(KIND, words.lower(), name, name, f"Stories on Hacker News about {words}", page, is_person=False)
    return profile, fetch(web, profile.address, {})


def fetch(web: Web, address: str, cursor: Json) -> Fetched:
    since, seen = cursor.get("since", 0), cursor.get("seen", [])
    size = MAX_NEW_ENTRIES if cursor else _FIRST_FETCH
    query = {"query": address, "tags": "story", "numericFilters": f"created_at_i>{since}", "hitsPerPage": size}
    api = settings.HACKER_NEWS_API_URL
    reply = require_success(web.get(f"{api}/api/v1/search_by_date", params=query, trusted=api))
    with reading_answer("Hacker News"):
        hits = {str(int(hit["objectID"])): hit for hit in reply.json()["hits"][:size]}
        entries = [_entry(story_id, hit) for story_id, hit in reversed(hits.items()) if story_id not in seen]
    times = [int(entry.posted_at.timestamp()) for entry in entries]
    is_cut_short = len(entries) == size
    if times:
        since = max(since, max(times) - _OVERLAP_SECONDS, min(times) if is_cut_short else 0)
    place = {"since": since, "seen": chains.remembered(seen, list(hits))}
    return Fetched(entries, place, has_gap=bool(cursor) and is_cut_short)


def pace(address: str) -> Pace:
    return Pace(host_of(settings.HACKER_NEWS_API_URL), fetches=2000)


def stored_link(link: str, profile: Profile) -> str:
    return ""


def _entry(story_id: str, hit: Json) -> Entry:
    discussion, article = f"https://news.ycombinator.com/item?id={story_id}", web_link(hit.get("url"))
    now = datetime.now(UTC)
    return Entry(
        key=discussion,
        link=article or discussion,
        discussion=discussion if article else "",
        title=line(hit.get("title")),
        text=content_of(hit.get("story_text") or "").text,
        posted_at=datetime.fromtimestamp(max(0, min(hit["created_at_i"], now.timestamp())), UTC),
    )
