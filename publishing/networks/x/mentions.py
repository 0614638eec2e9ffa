"""Reading an account's mentions. X pages newest first and bills each, so the unread range is kept by id."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from publishing.models import Mention
from publishing.networks.base import MentionPage
from tenants.clients.x.client import MAX_PAGE, XClient
from tenants.clients.x.objects import Post, last_id_before
from twitter.sources.text import plain
from twitter.sources.x.handles import post_url


def read_mentions(x: XClient, user_id: int, cursor: Mapping[str, Any], *, since: datetime, most: int) -> MentionPage:
    since_id, until_id = cursor.get("since_id") or last_id_before(since), cursor.get("until_id")
    page, handles = x.mentions(
        user_id, size=min(most, MAX_PAGE), since_id=since_id, until_id=until_id, token=cursor.get("token")
    )
    posts = [post for post in page.posts if post.id > since_id]
    ids = [post.id for post in posts]
    newest = max([cursor.get("newest", since_id), *ids])
    mentions = [_mention(post, handles) for post in posts if post.author_id != user_id and not post.is_repost]
    if not page.next_token or len(posts) < len(page.posts):
        return MentionPage(mentions, {"since_id": newest}, has_more=False)
    # An id keeps for longer than a token does.
    rest = {"until_id": min(ids)} if ids else {"until_id": until_id, "token": page.next_token}
    return MentionPage(mentions, {"since_id": since_id, "newest": newest, **rest}, has_more=True)


def _mention(post: Post, handles: Mapping[int, str]) -> Mention:
    handle = handles.get(post.author_id, "")
    return Mention(
        remote_id=str(post.first_id),
        url=post_url(handle, post.id),
        author=handle or str(post.author_id),
        text=plain(post.text),
        author_id=str(post.author_id),
        posted_at=post.created_at,
    )
