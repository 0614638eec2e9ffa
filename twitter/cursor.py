"""One account's place in its timeline.

X pages newest first. So the cursor jumps to the newest post at once, and whatever lies unread between the
page and the old cursor is recorded as the account's gap. A gap is read before anything newer, so there is
never more than one.
"""

from datetime import datetime
from typing import Any

from django.db.models import F

from tenants.clients.x.objects import Page, id_time, last_id_before
from tenants.outbox import notify
from twitter.models import TwitterAccount
from twitter.storing import store_posts

MAX_POSTS_AT_ONCE = 200


class Cursor:
    def __init__(self, account: TwitterAccount) -> None:
        self.account = account
        self.is_finished = False
        self._token: str | None = None
        self._open_range()

    @property
    def wanted(self) -> int:
        return MAX_POSTS_AT_ONCE - self.account.gap_posts_read

    def next_request(self) -> dict[str, Any]:
        return {**self._bounds, "token": self._token}

    def is_moved_by(self, page: Page) -> bool:
        page = self._unread(page)
        return bool(page.posts) or (self.account.has_gap and not page.next_token)

    def advance(self, page: Page) -> int:
        """Returns how many new posts the page held. Call it in a transaction if `is_moved_by(page)`."""
        page = self._unread(page)
        stored = self._record(page) if self.is_moved_by(page) else 0
        if page.next_token and (self.account.has_gap or not page.posts):
            self._token = page.next_token
        elif "until_id" in self._bounds and not self.is_finished:
            self._open_range()
        else:
            self.is_finished = True
        return stored

    def _unread(self, page: Page) -> Page:
        """Drop the posts at or below the cursor. A page that reaches them is the last, whatever X says."""
        posts = [post for post in page.posts if post.id > self._bounds.get("since_id", 0)]
        return page if len(posts) == len(page.posts) else Page(posts, None)

    def _open_range(self) -> None:
        account = self.account
        self._token = None
        self._bounds: dict[str, Any]
        if account.has_gap:
            self._bounds = {"since_id": account.gap_after_id, "until_id": account.gap_before_id}
        elif account.since_id:
            self._bounds = {"since_id": account.since_id}
        else:
            self._bounds = {"start_time": account.watch_from}

    def _record(self, page: Page) -> int:
        account = self.account
        ids = [post.id for post in page.posts]
        after_id = account.gap_after_id or account.since_id or last_id_before(account.watch_from)
        read = account.gap_posts_read + len(ids)
        gives_up = bool(page.next_token) and read >= MAX_POSTS_AT_ONCE
        place: dict[str, Any] = {"gap_after_id": None, "gap_before_id": None, "gap_posts_read": 0}
        if page.next_token and not gives_up:
            place = {"gap_after_id": after_id, "gap_before_id": min(ids), "gap_posts_read": read}
        place["since_id"] = max([account.since_id or 0, *ids])

        stored = store_posts(account, page.posts)
        if not _move(account.chat_id, account.pk, account.watch_from, stored, **place):
            self.is_finished = True
        for name, value in place.items():
            setattr(account, name, value)
        if gives_up:
            span = {"start": id_time(after_id).isoformat(), "end": id_time(min(ids)).isoformat()}
            notify(account.chat_id, "posts_skipped", handle=account.handle, limit=MAX_POSTS_AT_ONCE, **span)
        return stored


def _move(chat_id: int, account_id: int, watch_from: datetime, new_posts: int, **place: Any) -> int:
    """If the user has resumed the account meanwhile, its fresh start stands."""
    row = TwitterAccount.objects.for_chat(chat_id).filter(pk=account_id, watch_from=watch_from)
    return row.update(posts_since_overview=F("posts_since_overview") + new_posts, **place)
