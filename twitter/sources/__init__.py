"""The free sources, one module each. X is billed, and keeps its own cursor, gaps and allowance in `twitter.polling`."""

from twitter.sources import bluesky, feeds, github, mastodon
from twitter.sources.base import Network, Source

# In the order in which they are tried on what a user typed.
SOURCES: dict[str, Source] = {"github": github, "mastodon": mastodon, "feed": feeds, "bluesky": bluesky}
NETWORKS: dict[str, Network] = {"mastodon": mastodon, "bluesky": bluesky}
