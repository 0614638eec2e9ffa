"""The sites that are free to read, one module each. `twitter.polling.public_reader` reads them all."""

from twitter.sources import bluesky, github, mastodon
from twitter.sources.base import Network, Site
from twitter.sources.feeds import site as feeds

# In the order in which they are tried on what a user typed.
_ALL: tuple[Site, ...] = (github, mastodon, feeds, bluesky)

SITES = {site.KIND: site for site in _ALL}
NETWORKS: dict[str, Network] = {site.KIND: site for site in _ALL if isinstance(site, Network)}
