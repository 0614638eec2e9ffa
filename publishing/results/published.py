"""What a user has published, with its links and its numbers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from django.db.models import Min, QuerySet

from publishing.models import Delivery, Draft, Part
from tenants.parsing.validation import within

MAX_SEARCH = 100


@dataclass(frozen=True)
class Numbers:
    """How a post, or the first part of a thread, has done. Only some networks count views."""

    likes: int
    replies: int
    reposts: int
    quotes: int
    views: int | None

    @classmethod
    def of(cls, metrics: Mapping[str, int]) -> Self | None:
        """Read `Delivery.metrics`. None if it has not been measured."""
        if not metrics:
            return None
        return cls(
            likes=metrics.get("like_count", 0),
            replies=metrics.get("reply_count", 0),
            reposts=metrics.get("retweet_count", metrics.get("repost_count", 0)),
            quotes=metrics.get("quote_count", 0),
            views=metrics.get("impression_count"),
        )

    @property
    def reactions(self) -> int:
        return self.likes + self.replies + self.reposts + self.quotes


def published_rows(chat_id: int) -> QuerySet[Delivery]:
    """Select what is up: one row for each post and account."""
    return Delivery.objects.for_chat(chat_id).filter(status=Draft.Status.PUBLISHED)


def published_posts(chat_id: int, *, search: str = "") -> QuerySet[Draft]:
    """Select the posts that are up somewhere with every word of `search`, newest first."""
    rows, parts = published_rows(chat_id), Part.objects.for_chat(chat_id).exclude(delivery=None)
    for word in set(within(search, MAX_SEARCH).split()):
        # Not icontains, which SQLite folds only for ASCII.
        rows = rows.filter(pk__in=parts.filter(text__iregex=re.escape(word)).values("delivery"))
    posts = Draft.objects.for_chat(chat_id).filter(pk__in=rows.values("draft"))
    newest_first = posts.alias(first_at=Min("deliveries__published_at")).order_by("-first_at", "-pk")
    return newest_first.prefetch_related("parts", "deliveries__parts")
