"""Reading an account's notifications. The AppView leaves out those from people whom it has muted or blocked."""

from datetime import UTC, datetime

from publishing.models import Mention
from publishing.networks.bluesky import addresses
from publishing.networks.notifications import Notification
from tenants.clients.bluesky.client import MENTION_REASONS, BlueskyClient
from tenants.clients.bluesky.records import key_of
from tenants.clients.bluesky.xrpc import Json, reading
from twitter.sources.bluesky import text_of, warning_on
from twitter.sources.text import line, plain, web_link


def fetch_notifications(client: BlueskyClient, token: str) -> tuple[list[Notification], str]:
    answer = client.notifications(token)
    with reading():
        return [_notification(view) for view in answer["notifications"]], line(answer.get("cursor"))


def _notification(view: Json) -> Notification:
    at, author = datetime.fromisoformat(view["indexedAt"]).astimezone(UTC), view["author"]
    if view["reason"] not in MENTION_REASONS:
        return Notification(at, None)
    warning = warning_on(view, author)
    mention = Mention(
        remote_id=line(view["uri"], 500),
        url=web_link(addresses.post_url(author["did"], key_of(view["uri"]))),
        author=line(author["handle"] or author["did"]),
        text=_words(view["record"]),
        extras={"content_warning": warning} if warning else {},
        posted_at=at,
    )
    return Notification(at, mention)


def _words(record: Json) -> str:
    """A stranger wrote the record, and one that makes no sense must not hide the other mentions."""
    try:
        return plain(text_of(record))
    except (AttributeError, LookupError, TypeError):
        return ""
