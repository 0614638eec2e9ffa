"""Keeping a place in a list of notifications that is paged from the newest backwards."""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.utils import timezone

from publishing.models import Mention
from publishing.networks.base import MentionPage

# A server may list a notification some time after the moment that it gives it.
_OVERLAP = timedelta(hours=1)


class Notification(NamedTuple):
    at: datetime
    mention: Mention | None  # if it is one that may be shown


def read_back(
    fetch: Callable[[str], tuple[list[Notification], str]], cursor: Mapping[str, Any], *, since: datetime
) -> MentionPage:
    """Read one page. `fetch` takes a page's token, empty for the newest, and returns it with the next one's.

    The place moves on only when the pages reach back to it, so reading may stop and resume anywhere.
    """
    place = datetime.fromisoformat(cursor["place"]) if cursor else since
    floor, token = max(since, place - _OVERLAP), cursor.get("token", "")
    found, next_token = fetch(token)
    fresh = [each for each in found if each.at >= floor]
    newest = datetime.fromisoformat(cursor["newest"]) if token else place
    newest = max([newest, *(min(each.at, timezone.now()) for each in fresh)])
    mentions = [each.mention for each in fresh if each.mention]
    if next_token in ("", token) or len(fresh) < len(found):
        return MentionPage(mentions, {"place": newest.isoformat()}, has_more=False)
    ahead = {"place": place.isoformat(), "newest": newest.isoformat(), "token": next_token}
    return MentionPage(mentions, ahead, has_more=True)
