"""Reading an account's notifications. A reply is one of its mentions."""

from collections.abc import Sequence

from publishing.models import Mention
from publishing.networks.notifications import Notification
from tenants.clients.mastodon import objects
from tenants.clients.mastodon.client import MastodonClient
from twitter.sources.mastodon import words_in
from twitter.sources.text import line, web_link

MENTION_KINDS = ("mention", "quote")


def fetch_notifications(
    client: MastodonClient, domain: str, kinds: Sequence[str], token: str
) -> tuple[list[Notification], str]:
    found = client.notifications(kinds, before=token)
    return [Notification(each.created_at, _mention(each, domain)) for each in found], found[-1].id if found else ""


def _mention(notification: objects.Notification, domain: str) -> Mention | None:
    if notification.type not in MENTION_KINDS or not (status := notification.status):
        return None
    author, visibility = line(notification.account.get("acct")) or "someone", status.get("visibility")
    extras = {"content_warning": line(status.get("spoiler_text")), "unlisted": visibility == "unlisted"}
    return Mention(
        remote_id=line(status.get("id") or notification.id),
        url=web_link(status.get("url")) or web_link(status.get("uri")),
        author=line(author if "@" in author else f"{author}@{domain}"),
        text=words_in(str(status.get("content") or ""), has_quote=notification.type == "quote"),
        extras={name: value for name, value in extras.items() if value},
        is_private=visibility not in ("public", "unlisted"),
        posted_at=notification.created_at,
    )
