"""A GitHub repository's releases, through its Atom feed. That needs no token, and the API's 60 calls an hour would."""

import re
from dataclasses import replace
from urllib.parse import unquote

from django.conf import settings

from tenants.clients.errors import Reason, Refused
from twitter.sources.base import Entry, Fetched, Json, Pace, Profile
from twitter.sources.feeds import site
from twitter.sources.text import line
from twitter.sources.web import Web, host_of, path_of

KIND, NAME = "github", "GitHub"
IS_CERTAIN = True

_REPOSITORY = re.compile(r"[A-Za-z0-9][A-Za-z0-9-]{0,38}/(?!\.+$)[\w.-]{1,100}", re.ASCII)


def recognises(typed: str) -> bool:
    return bool(repository_in(typed))


def resolve(web: Web, typed: str) -> tuple[Profile, Fetched]:
    name = repository_in(typed)
    return profile_of(name), fetch(web, name, {})


def profile_of(name: str) -> Profile:
    page = f"{settings.GITHUB_URL}/{name}"
    return Profile(KIND, name.lower(), name, name, "Releases on GitHub", page, is_person=False)


def tag_in(link: str) -> str:
    """The tag in a link to one release."""
    _, path = path_of(link)
    return unquote("/".join(path[4:])) if path[2:4] == ["releases", "tag"] and repository_in(link) else ""


def fetch(web: Web, address: str, cursor: Json) -> Fetched:
    try:
        fetched = site.fetch(web, feed_of(address), cursor, trusted=settings.GITHUB_URL)
    except Refused as error:
        if error.reason == Reason.NOT_FOUND:
            raise Refused(f"GitHub has no public repository {address}.", Reason.NOT_FOUND) from None
        raise
    return replace(fetched, entries=[_with_version(entry) for entry in fetched.entries])


def feed_of(address: str) -> str:
    return f"{settings.GITHUB_URL}/{address}/releases.atom"


def pace(address: str) -> Pace:
    return Pace(host_of(settings.GITHUB_URL))


def stored_link(link: str, profile: Profile) -> str:
    return link if repository_in(link).lower() == profile.address else ""


def repository_in(typed: str) -> str:
    """The `owner/name` in a link or on its own. Any other feed of GitHub's is left to be read as a feed."""
    host, path = path_of(typed)
    is_link = host in ("github.com", path_of(settings.GITHUB_URL)[0])
    name = "/".join(path[:2]).removesuffix(".git") if is_link else typed
    is_other_feed = is_link and path and path[-1].endswith(".atom") and path[2:] != ["releases.atom"]
    return name if _REPOSITORY.fullmatch(name) and not is_other_feed else ""


def _with_version(entry: Entry) -> Entry:
    """A release's title can lack its version, which is always in the link."""
    tag = unquote(entry.link.partition("/releases/tag/")[2])
    if tag.removeprefix("v") in entry.title:
        return entry
    return entry.model_copy(update={"title": line(f"{tag}: {entry.title}" if entry.title else tag)})
