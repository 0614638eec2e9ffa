"""What the AppView answers. Only `posts` cares who asks."""

from collections.abc import Callable

from ..wire import Json
from .call import Call, error
from .models import Post, Repost, User
from .sessions import logged_in

_FILTERS: dict[str, Callable[[Post | Repost], bool]] = {
    "posts_with_replies": lambda entry: True,
    "posts_no_replies": lambda entry: isinstance(entry, Repost) or not entry.parent,
    "posts_with_media": lambda entry: isinstance(entry, Post) and bool(entry.images),
    "posts_with_video": lambda entry: False,
    "posts_and_author_threads": lambda entry: isinstance(entry, Repost) or entry.root.author is entry.author,
}


def resolve_handle(call: Call) -> Json:
    if not (user := call.world.find(call.required("handle", "handle"))):
        raise error("Unable to resolve handle")
    return {"did": user.did}


def profile(call: Call) -> Json:
    user = call.world.find(call.required("actor", "at-identifier"))
    if not user:
        raise error("Profile not found")
    if user.deactivated:
        raise error("Account is deactivated", "AccountDeactivated")
    return call.views.profile(user) | {
        "followersCount": sum(user in other.follows for other in call.world.users.values()),
        "followsCount": len(user.follows),
        "postsCount": sum(isinstance(entry, Post) and not entry.deleted for entry in user.feed),
    }


def author_feed(call: Call) -> Json:
    size, query = call.page_size(), call.request.query
    user = _active_user(call, "Profile not found")
    name, cursor = query.get("filter", ""), query.get("cursor")
    wanted = _FILTERS.get(name, _FILTERS["posts_with_replies"])
    entries = [e for e in user.feed if wanted(e) and _shown(e).is_visible and (not cursor or e.position < cursor)]
    entries.sort(key=lambda entry: entry.position, reverse=True)
    page = entries[:size]
    more = {"cursor": page[-1].position} if len(entries) > size else {}
    if name == "posts_and_author_threads":
        # As the real one does, it loses the parts of a thread whose root is on another page.
        page = [entry for entry in page if isinstance(entry, Repost) or entry.root in page]
    return {"feed": [call.views.feed_item(entry) for entry in page], **more}


def post_thread(call: Call) -> Json:
    uri = call.required("uri", "at-uri")
    height, depth = call.number("parentHeight", 0, 1000, default=80), call.number("depth", 0, 1000, default=6)
    if not (post := _find_post(call, uri)):
        raise error(f"Post not found: {uri}", "NotFound")
    return {"thread": call.views.thread(post, height, depth)}


def posts(call: Call) -> Json:
    found = (_find_post(call, uri) for uri in dict.fromkeys(call.required_list("uris", "at-uri", most=25)))
    viewer = logged_in(call) if "authorization" in call.request.headers else None
    return {"posts": [call.views.post(post) | _viewer_state(post, viewer) for post in found if post]}


def follows(call: Call) -> Json:
    size, start = call.page_size(), call.number("cursor", 0, 10**9, default=0)
    user = _active_user(call, "Actor not found")
    page = [call.views.profile(other) for other in user.follows[start : start + size] if not other.deactivated]
    more = {"cursor": str(start + size)} if len(user.follows) > start + size else {}
    return {"subject": call.views.profile(user), "follows": page, **more}


def _viewer_state(post: Post, viewer: User | None) -> Json:
    if not viewer:
        return {}
    state = {
        "embeddingDisabled": viewer is not post.author and not post.allows_quotes,
        "replyDisabled": viewer is not post.root.author and not post.root.allows_replies,
    }
    return {"viewer": state}


def _active_user(call: Call, otherwise: str) -> User:
    user = call.world.find(call.required("actor", "at-identifier"))
    if not user or user.deactivated:
        raise error(otherwise)
    return user


def _find_post(call: Call, uri: str) -> Post | None:
    actor, _, path = uri.removeprefix("at://").partition("/")
    user = call.world.find(actor)
    post = call.world.posts.get(f"at://{user.did}/{path}") if user else None
    return post if post and post.is_visible else None


def _shown(entry: Post | Repost) -> Post:
    return entry.post if isinstance(entry, Repost) else entry
