"""What a user has published, with its links and its numbers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from django.db.models import Q, QuerySet

from publishing.models import Draft, Part
from tenants.connections import Accounts
from tenants.models import Connection, Tenant
from tenants.validation import within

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
        """Read `Draft.metrics`. None if it has not been measured."""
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


@dataclass(frozen=True)
class Publication:
    """A post on one account. `draft_id` is that account's own row."""

    connection: Connection
    draft_id: int
    url: str
    published_at: datetime | None
    numbers: Numbers | None
    measured_at: datetime | None


@dataclass(frozen=True)
class PublishedPost:
    draft: Draft
    publications: list[Publication]


def published_rows(chat_id: int) -> QuerySet[Draft]:
    """Select the rows that are up: one for each post and account."""
    return Draft.objects.for_chat(chat_id).filter(status=Draft.Status.PUBLISHED, connection__isnull=False)


def published_posts(chat_id: int, *, search: str = "", connection_id: int | None = None) -> QuerySet[Draft]:
    """Select the posts that are up somewhere and have every word of `search`, newest first."""
    rows = published_rows(chat_id)
    if connection_id is not None:
        rows = rows.filter(connection=connection_id)
    for word in set(within(search, MAX_SEARCH).split()):
        # Not icontains, which SQLite folds only for ASCII.
        rows = rows.filter(pk__in=Part.objects.for_chat(chat_id).filter(text__iregex=re.escape(word)).values("draft"))
    is_post = Q(pk__in=rows.values("pk"), original=None) | Q(pk__in=rows.values("original"))
    return Draft.objects.for_chat(chat_id).filter(is_post).order_by("-published_at", "-pk").prefetch_related("parts")


def describe(tenant: Tenant, posts: Iterable[Draft]) -> list[PublishedPost]:
    """Add where each post is up and how it has done there, in three queries however many there are."""
    posts, accounts = list(posts), Accounts(tenant)
    rows = published_rows(tenant.chat_id).filter(Q(pk__in=[post.pk for post in posts]) | Q(original__in=posts))
    found = defaultdict(list)
    for row in rows.order_by("pk").prefetch_related("parts"):
        assert row.connection_id
        publication = Publication(
            accounts[row.connection_id], row.pk, row.url, row.published_at, Numbers.of(row.metrics), row.measured_at
        )
        for key in {row.pk, row.original_id}:
            found[key].append(publication)
    return [PublishedPost(post, found[post.pk]) for post in posts]
