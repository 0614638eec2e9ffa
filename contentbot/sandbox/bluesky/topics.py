"""Lists, custom feeds and search."""

from typing import TypeVar

from ..wire import Json, Refusal
from .call import Call, error
from .models import CustomFeed, Post, UserList
from .sessions import logged_in

Row = TypeVar("Row")


def get_list(call: Call) -> Json:
    if not (found := call.world.lists.get(call.required("list", "at-uri"))):
        raise error("List not found")
    members, more = _page(call, found.members)
    view = _view(call, found) | {"name": found.name, "purpose": "app.bsky.graph.defs#curatelist"}
    return {"list": view, "items": [{"subject": call.views.profile(member)} for member in members], **more}


def list_feed(call: Call) -> Json:
    """A list that does not exist is only empty."""
    found = call.world.lists.get(call.required("list", "at-uri"))
    entries = [entry for member in (found.members if found else ()) for entry in member.feed]
    shown = [entry for entry in entries if (entry if isinstance(entry, Post) else entry.post).is_visible]
    page, more = _page(call, sorted(shown, key=lambda entry: entry.position, reverse=True))
    return {"feed": [call.views.feed_item(entry) for entry in page], **more}


def feed_generators(call: Call) -> Json:
    found = (call.world.feeds.get(uri) for uri in call.required_list("feeds", "at-uri", most=150))
    return {"feeds": [_view(call, feed) | {"displayName": feed.name} for feed in found if feed]}


def custom_feed(call: Call) -> Json:
    """In its maker's order. A page is not filled up again after what is gone has been taken out."""
    if not (feed := call.world.feeds.get(call.required("feed", "at-uri"))):
        raise error("could not find feed")
    if not feed.is_online:
        raise error("feed unavailable", "UpstreamFailure", 502)
    if feed.needs_login:
        logged_in(call)
    page, more = _page(call, feed.posts)
    return {"feed": [call.views.feed_item(post) for post in page if post.is_visible], **more}


def search_posts(call: Call) -> Json:
    """A stranger is turned away by a proxy, which does not answer in JSON. Replies are among the results."""
    if "authorization" not in call.request.headers:
        refusal = Refusal(403)
        refusal.response.body, refusal.response.content_type = b"<html><h1>403 Forbidden</h1></html>", "text/html"
        raise refusal
    logged_in(call)
    words = call.required("q", "text").lower().split()
    found = [post for post in call.world.posts.values() if all(word in post.text.lower() for word in words)]
    found.sort(key=lambda post: post.likes if call.request.query.get("sort") == "top" else post.position, reverse=True)
    page, more = _page(call, [post for post in found if post.is_visible], default=25)
    return {"posts": [call.views.post(post) for post in page], **more}


def _view(call: Call, topic: UserList | CustomFeed) -> Json:
    return {"uri": topic.uri, "creator": call.views.profile(topic.owner), "description": f"About {topic.name}"}


def _page(call: Call, rows: list[Row], default: int = 50) -> tuple[list[Row], Json]:
    start = call.number("cursor", 0, 10**9, default=0)
    end = start + min(call.number("limit", 1, 100, default=default), call.world.max_page)
    return rows[start:end], {"cursor": str(end)} if len(rows) > end else {}
