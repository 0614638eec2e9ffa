"""Where these were released. They are now X's own, in `publishing.networks.x.timeline`."""

from publishing.models import Attempt
from publishing.networks.x.timeline import CLOCK_MARGIN, LATEST_EFFECT, MAX_PAGES, search_timeline
from tenants.context import Context

__all__ = ["CLOCK_MARGIN", "LATEST_EFFECT", "MAX_PAGES", "find_on_timeline"]


def find_on_timeline(context: Context, attempt: Attempt) -> int | None:
    return search_timeline(context.x, attempt)
