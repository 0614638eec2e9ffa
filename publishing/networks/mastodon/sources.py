"""Whether a post that a draft is about is still as it was."""

import re

from publishing.models import Draft, Hold
from tenants.clients.mastodon.client import MastodonClient
from tenants.clients.mastodon.objects import Status
from tenants.context import Context

# The addresses that end in the id by which the post's own server knows it.
_ADDRESS = re.compile(r"(https?://[^/]+)/(?:@[\w.@-]+(?:/statuses)?|(?:ap/)?users/[\w.-]+/statuses|notice)/(\w+)/?")


def change_in(status: Status | None, draft: Draft) -> Hold.Reason | None:
    if status is None:
        return Hold.Reason.SOURCE_DELETED
    return Hold.Reason.SOURCE_EDITED if status.edited_at and status.edited_at > draft.created_at else None


def check_at_home(context: Context, draft: Draft) -> Hold.Reason | None:
    """Ask the post's own server, with no login."""
    if not (address := _ADDRESS.fullmatch(draft.source_url)):
        return None
    client = MastodonClient(context.web(), address[1])
    status = client.status(address[2])
    # Other sites have such addresses too, and other software hides posts from strangers with a 404.
    return change_in(status, draft) if status or client.instance().is_mastodon else None
