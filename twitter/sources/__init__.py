"""The sites that are free to read, one module each. `twitter.polling.public_reader` reads them all."""

from twitter.sources import bluesky, github, mastodon
from twitter.sources.base import Network, Site, Topic
from twitter.sources.feeds import site as feeds
from twitter.sources.topics import bluesky_feeds, hacker_news, hashtags

# In the order in which they are tried on what a user typed.
_ALL: tuple[Site, ...] = (github, hacker_news, bluesky_feeds, hashtags, mastodon, feeds, bluesky)

SITES = {site.KIND: site for site in _ALL}
NETWORKS: dict[str, Network] = {site.KIND: site for site in _ALL if isinstance(site, Network)}
TOPICS: dict[str, Topic] = {site.KIND: site for site in _ALL if isinstance(site, Topic)}


def kinds_of(typed: str) -> list[str]:
    """What it may be, the likeliest first. `example.com` can be a site or a Bluesky handle."""
    sites = [site for site in _ALL if site.recognises(typed)]
    kinds = [site.KIND for site in [site for site in sites if site.IS_CERTAIN][:1] or sites]
    return kinds[::-1] if typed.lower().endswith(".bsky.social") else kinds
