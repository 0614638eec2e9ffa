"""What an account is notified of."""

from ..wire import Json
from .call import Call
from .models import Post, User
from .sessions import logged_in
from .views import record_of


def list_notifications(call: Call) -> Json:
    """As the real one does, it gives a cursor with the last page too."""
    user, query = logged_in(call), call.request.query
    wanted = call.required_list("reasons", "text", most=20) if "reasons" in query else None
    found = [
        (f"{post.indexed_at:020.6f}::{post.rkey}", post, reason)
        for post in call.world.posts.values()
        if post.is_visible and (reason := _reason(post, user)) and (wanted is None or reason in wanted)
    ]
    older = [each for each in found if each[0] < query.get("cursor", "~")]
    page = sorted(older, key=lambda each: each[0], reverse=True)[: call.page_size()]
    listed = [_view(call, post) | {"reason": reason, "isRead": False} for _, post, reason in page]
    return {"notifications": listed, **({"cursor": page[-1][0]} if page else {})}


def _view(call: Call, post: Post) -> Json:
    view = call.views.post(post)
    return {name: view[name] for name in ("uri", "cid", "author", "record", "indexedAt", "labels")}


def _reason(post: Post, user: User) -> str:
    if post.author is user:
        return ""
    if post.parent and user in (post.parent.author, post.root.author):
        return "reply"
    if post.quoted and post.quoted.author is user:
        return "quote"
    named = [feature.get("did") for facet in record_of(post).get("facets", ()) for feature in facet["features"]]
    is_typed = not post.written and f"@{user.handle}" in post.text.split()
    return "mention" if user.did in named or is_typed else ""
