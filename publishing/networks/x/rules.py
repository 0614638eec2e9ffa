"""What X takes, and what it charges."""

from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from publishing.media.prepared import Prepared
from publishing.models import Draft, Media
from publishing.networks.base import Rules
from publishing.networks.composers import x_composer
from publishing.networks.x import files
from publishing.networks.x.length import LIMIT, MAX_CHARACTERS, PREMIUM_LIMIT, weighted_length
from publishing.networks.x.text import check_wording
from publishing.text.links import find_links
from tenants.billing.ledger import x_price
from tenants.models import Connection
from twitter.sources.x.handles import find_post_link


def has_link(text: str) -> bool:
    return bool(find_links(text))


def text_price(text: str) -> Decimal:
    return x_price("post_with_link" if has_link(text) else "post")


def is_summoned(draft: Draft, connection: Connection) -> bool:
    """Whether it answers someone else, which X prices lower."""
    return draft.is_answer and draft.source_author != connection.remote_id


class XRules(Rules):
    max_video_seconds = 140
    has_composer = True
    replies_by_invitation = True

    @property
    def _is_premium(self) -> bool:
        return bool(self.connection.limits.get("is_premium"))

    @property
    def limit(self) -> int:
        return PREMIUM_LIMIT if self._is_premium else LIMIT

    @property
    def usual_limit(self) -> int:
        return LIMIT

    def length(self, text: str) -> int:
        return weighted_length(text) if len(text) <= MAX_CHARACTERS else len(text)

    def is_own_handle(self, handle: str) -> bool:
        return "." not in handle and "@" not in handle

    def check_wording(self, text: str) -> None:
        check_wording(text)

    def check_media(self, media: Sequence[Media]) -> None:
        super().check_media(media)
        for item in media:
            files.check(item)

    def needs_fitting(self, media: Media) -> bool:
        return files.needs_fitting(media, is_premium=self._is_premium)

    def fit(self, media: Media, source: Path, workdir: Path) -> Prepared:
        return files.fit(media, source, workdir, is_premium=self._is_premium)

    def can_quote(self, draft: Draft) -> bool:
        return bool(draft.source_version) and self.connection.chat.native_quotes

    def can_reply(self, url: str) -> bool:
        return find_post_link(url) is not None

    def discount(self, draft: Draft, text: str) -> Decimal:
        is_cheaper = is_summoned(draft, self.connection) and not has_link(text)
        return x_price("post") - x_price("reply") if is_cheaper else Decimal(0)

    def price(self, text: str, media: Sequence[Media]) -> Decimal:
        finalized = sum(item.kind != Media.Kind.IMAGE for item in media)
        described = sum(bool(item.alt_text) for item in media)
        return text_price(text) + finalized * x_price("media_finalize") + described * x_price("media_metadata")

    def check_source_price(self, draft: Draft) -> Decimal:
        return x_price("post_read") if draft.source_version else Decimal(0)

    def delete_price(self) -> Decimal:
        return x_price("delete")

    def numbers_price(self) -> Decimal:
        return x_price("post_read")

    def own_post_price(self) -> Decimal:
        return x_price("post_read" if self.connection.chat.on_operator_app else "own_post_read")

    def mention_price(self) -> Decimal:
        return x_price("post_read") + x_price("user_read")

    def composer_url(self, text: str, *, quoting: str = "") -> str:
        return x_composer(text=text, url=quoting)

    def profile_url(self) -> str:
        return f"https://x.com/{self.connection.handle}"
