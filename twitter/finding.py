"""Looking up free sources by what a user typed."""

from functools import partial

from tenants.clients.errors import Reason, Refused, ServiceError
from tenants.context import Context
from tenants.storable import storable_json
from twitter import fetching
from twitter.naming import kinds_of
from twitter.sources import NETWORKS, SOURCES
from twitter.sources.base import Fetched, Pace, Profile
from twitter.sources.web import Web, path_of

Found = tuple[Profile, Fetched]


def find_sources(context: Context, addresses: list[str]) -> dict[str, Found | ServiceError]:
    """Each is really fetched, even if another user watches it: that must not show."""
    calls = {typed: (_pace(typed), partial(_find, typed=typed)) for typed in addresses}
    outcomes = {typed: outcome for some in fetching.within_limits(context, calls) for typed, outcome in some.items()}
    return {typed: outcomes[typed] for typed in addresses}


def latest_posts(context: Context, network: str, *, server: str, handle: str) -> list[str]:
    """Read what an account has posted in public, newest first. Nothing is stored."""
    source = NETWORKS[network]
    _, fetched = source.resolve(Web(context), source.profile_link(server, handle))
    return [entry.text for entry in reversed(fetched.entries)]


def _pace(typed: str) -> Pace:
    """Each user's look-ups have a limit of their own, so that no cycle and no other user shuts them out."""
    return Pace(path_of(typed)[0].rpartition("@")[2], purpose="look-ups")


def _find(web: Web, typed: str) -> Found:
    errors: list[ServiceError] = []
    for kind in kinds_of(typed):
        try:
            profile, first = SOURCES[kind].resolve(web, typed)
            # An address that could never be fetched again is refused now.
            SOURCES[profile.kind].pace(profile.address)
            return Profile(*storable_json(list(profile))), first
        except ServiceError as error:
            # It was found, and is not to be read in some other way.
            if error.reason in (Reason.PROTECTED, Reason.SUSPENDED):
                raise
            errors.append(error)
    raise errors[0] if errors else Refused("That is not a web address. One starts with https:// or http://.")
