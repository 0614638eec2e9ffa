"""Finding out whether a post went out, by reading the account's own posts. Our clock has no part in it."""

import string
import unicodedata
from collections.abc import Iterator
from datetime import datetime

from pydantic import BaseModel

from publishing.networks.mastodon.text import without_mention_domains
from tenants.clients.errors import Refused
from tenants.clients.mastodon.client import MastodonClient
from tenants.clients.mastodon.objects import Status
from twitter.sources.mastodon import words_in

_MAX_PAGES = 25
_COMPARED_CHARACTERS = 1000
# Some servers read these as Markdown, and drop them.
_MARKUP = dict.fromkeys(map(ord, string.punctuation))


class Anchor(BaseModel):
    """Where an account's posts ended before a send. Some servers' ids have no order within a second."""

    ids: list[str] = []  # of the posts of that last second, the highest first
    at: datetime | None = None

    def precedes(self, status: Status) -> bool:
        return self.at is None or (status.created_at >= self.at and status.id not in self.ids)


def read_anchor(client: MastodonClient, account_id: str) -> Anchor:
    if not (latest := client.statuses_of(account_id, limit=1)):
        return Anchor()
    at = max(status.created_at for status in latest)
    return Anchor(ids=sorted((each.id for each in latest if each.created_at == at), key=_order, reverse=True), at=at)


def posts_since(client: MastodonClient, account_id: str, anchor: Anchor) -> Iterator[Status]:
    """Yield what the account has posted since, oldest first."""
    after = anchor.ids[0] if anchor.ids else "0"
    seen: set[str] = set()
    for _ in range(_MAX_PAGES):
        page = {each.id: each for each in client.statuses_of(account_id, after=after) if each.id not in seen}
        if not page:
            return
        seen |= page.keys()
        after = max(seen, key=_order)
        yield from filter(anchor.precedes, (page[each] for each in sorted(page, key=_order)))
    raise Refused("The account has posted too much since then for me to look through it all.")


def is_same(status: Status, *, text: str, reply_to: str | None, media_ids: list[str]) -> bool:
    attached = [each.id for each in status.media_attachments]
    if status.reblog or status.in_reply_to_id != reply_to or len(attached) != len(media_ids):
        return False
    # An upload goes on one post only. But some servers name it anew there, with an address.
    if attached and not all("/" in each for each in attached):
        return set(attached) == set(media_ids)
    return _fingerprint(status.text or words_in(status.content, has_quote=True)) == _fingerprint(text)


def _fingerprint(text: str) -> str:
    bare = unicodedata.normalize("NFC", without_mention_domains(text)).translate(_MARKUP).casefold()
    return "".join(each for each in bare if each.isprintable() and not each.isspace())[:_COMPARED_CHARACTERS]


def _order(status_id: str) -> tuple[int, str]:
    return len(status_id), status_id
