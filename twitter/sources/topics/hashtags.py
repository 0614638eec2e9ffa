"""A Mastodon hashtag, as one server sees it. Its RSS feed has no authors, and looks empty when it is closed."""

import re
from urllib.parse import quote, unquote

from tenants.clients.errors import Reason, Refused, ServiceError
from twitter.sources import mastodon
from twitter.sources.base import Fetched, Json, NotOfThisKind, OwnServers, Pace, Profile
from twitter.sources.web import NeedsLogin, Web, host_of, path_of

KIND, NAME = "mastodon_hashtag", "Mastodon hashtag"
# A blog has pages for its tags too.
IS_CERTAIN = False

# A server has only the posts that have reached it, so the largest has the most.
_LARGEST_SERVER = "mastodon.social"
_TAG = r"[^\s#@/?.,;:!&+'\"-]{1,100}"
_NAMED = re.compile(rf"#({_TAG})@({mastodon.DOMAIN})")


def recognises(typed: str) -> bool:
    return _named(typed) is not None


def ways_to_watch(words: str, own: OwnServers) -> dict[str, str]:
    tag = "".join(words.removeprefix("#").split())
    hosts = [*map(host_of, own.get(mastodon.KIND, [])[:1]), _LARGEST_SERVER]
    return {f"#{tag} on {host}": f"#{tag}@{host}" for host in hosts if re.fullmatch(_TAG, tag)}


def resolve(web: Web, typed: str) -> tuple[Profile, Fetched]:
    tag, domain = _named(typed) or ("", "")
    server = mastodon.server_of(typed if "://" in typed else web.with_scheme(domain))
    address, name = f"{server}/tags/{quote(tag.lower())}", f"#{tag} on {host_of(server)}"
    try:
        first = fetch(web, address, {})
    except ServiceError as error:
        if typed.startswith("#") or error.reason == Reason.PROTECTED:
            raise
        raise NotOfThisKind(str(error)) from None
    return Profile(KIND, address, name, name, f"Posts on Mastodon with #{tag}", address, is_person=False), first


def fetch(web: Web, address: str, cursor: Json) -> Fetched:
    server, _, tag = address.partition("/tags/")
    try:
        return mastodon.read_timeline(web, server, f"timelines/tag/{tag}", cursor)
    except NeedsLogin as error:
        # Any site may ask for a login, but only Mastodon asks in this way.
        reason = Reason.PROTECTED if error.status == 422 else error.reason
        message = f"{host_of(server)} shows hashtags only to its own users. Watch the hashtag on another server."
        raise Refused(message, reason) from None


def pace(address: str) -> Pace:
    return mastodon.pace(address)


def stored_link(link: str, profile: Profile) -> str:
    return ""


def _named(typed: str) -> tuple[str, str] | None:
    """The tag and the domain in `#tag@domain`, or in a link to the tag's page."""
    if match := _NAMED.fullmatch(typed):
        return match[1], match[2].lower()
    host, path = path_of(typed)
    is_tag = host and len(path) == 2 and path[0] == "tags" and re.fullmatch(_TAG, unquote(path[1]))
    return (unquote(path[1]), host) if is_tag else None
