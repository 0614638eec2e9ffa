"""One account's place in its timeline on X.

X pages newest first. So the cursor jumps to the newest post at once, and whatever lies unread between the
page and the old cursor is recorded as the account's gap. A gap is read before anything newer, so there is
never more than one. A source's `cursor` holds `since_id`, the newest post read, and any `gap`: the ids that it lies
`after` and `before`, and how many posts were `read` above it.
"""

from collections.abc import Iterable
from typing import Any

from tenants.clients.x.objects import Page, Post, id_time, last_id_before
from tenants.outbox import notify
from twitter.models import Source
from twitter.polling.storing import store_entries, unless_restarted
from twitter.sources.base import Entry
from twitter.sources.x.handles import post_url

MAX_POSTS_AT_ONCE = 200


def entries_of(source: Source, posts: Iterable[Post]) -> list[Entry]:
    """Oldest first. What is left out is kept without its words, since later posts may hang from it."""
    entries = []
    for post in sorted(posts, key=lambda post: post.id):
        is_left_out = post.is_repost or post.replies_to_someone_else or str(post.author_id) != source.key
        entry = Entry(
            key=str(post.first_id),
            version=str(post.id),
            link=post_url(source.handle, post.id),
            text="" if is_left_out else post.text,
            extras={} if is_left_out else post.extras,
            posted_at=post.created_at,
            conversation=str(post.conversation_id),
            parent=str(post.parent_id or ""),
            quoted=str(post.quoted_id or ""),
            is_left_out=is_left_out,
        )
        entries.append(entry)
    return entries


def has_gap(source: Source) -> bool:
    return "gap" in source.cursor


def position_of(source: Source) -> str:
    """It changes for as long as a long timeline is being worked through."""
    return f"{source.cursor.get('since_id')} {source.cursor.get('gap', {}).get('before')}"


def has_passed(source: Source, post_id: int) -> bool:
    """Whether the timeline has been read where this post would be."""
    gap = source.cursor.get("gap")
    was_polled = source.last_polled_at and id_time(post_id) < source.last_polled_at and not source.last_error
    is_in_gap = gap and gap["after"] < post_id < gap["before"]
    return bool(post_id <= source.cursor.get("since_id", 0) or was_polled) and not is_in_gap


class Cursor:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.is_finished = False
        self._token: str | None = None
        self._open_range()

    @property
    def wanted(self) -> int:
        return MAX_POSTS_AT_ONCE - self._gap.get("read", 0)

    def next_request(self) -> dict[str, Any]:
        return {**self._bounds, "token": self._token}

    def is_moved_by(self, page: Page) -> bool:
        page = self._unread(page)
        return bool(page.posts or (self._gap and not page.next_token))

    def advance(self, page: Page) -> int:
        """Returns how many new posts the page held. Call it in a transaction if `is_moved_by(page)`."""
        page = self._unread(page)
        stored = self._record(page) if self.is_moved_by(page) else 0
        if page.next_token and (self._gap or not page.posts):
            self._token = page.next_token
        elif "until_id" in self._bounds and not self.is_finished:
            self._open_range()
        else:
            self.is_finished = True
        return stored

    @property
    def _gap(self) -> dict[str, int]:
        return self.source.cursor.get("gap", {})

    def _unread(self, page: Page) -> Page:
        """Drop the posts at or below the cursor. A page that reaches them is the last, whatever X says."""
        posts = [post for post in page.posts if post.id > self._bounds.get("since_id", 0)]
        return page if len(posts) == len(page.posts) else Page(posts, None)

    def _open_range(self) -> None:
        self._token = None
        self._bounds: dict[str, Any]
        if self._gap:
            self._bounds = {"since_id": self._gap["after"], "until_id": self._gap["before"]}
        elif since_id := self.source.cursor.get("since_id"):
            self._bounds = {"since_id": since_id}
        else:
            self._bounds = {"start_time": self.source.watch_from}

    def _record(self, page: Page) -> int:
        source, ids = self.source, [post.id for post in page.posts]
        since_id = source.cursor.get("since_id", 0)
        after_id = self._gap.get("after") or since_id or last_id_before(source.watch_from)
        read = self._gap.get("read", 0) + len(ids)
        gives_up = bool(page.next_token) and read >= MAX_POSTS_AT_ONCE
        source.cursor = {"since_id": max([since_id, *ids])}
        if page.next_token and not gives_up:
            source.cursor["gap"] = {"after": after_id, "before": min(ids), "read": read}
        if not unless_restarted(source).update(cursor=source.cursor):
            self.is_finished = True
        if gives_up:
            span = {"start": id_time(after_id).isoformat(), "end": id_time(min(ids)).isoformat()}
            notify(source.chat_id, "posts_skipped", handle=source.handle, limit=MAX_POSTS_AT_ONCE, **span)
        return store_entries(source, entries_of(source, page.posts))
