"""What a Mastodon server answers to those who read."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from urllib.parse import parse_qs, unquote

from ..wire import Refusal, Response, json_response
from .call import Call, invalid, not_found
from .models import Post, User

_MOST_ANCESTORS = 40
_MOST_DESCENDANTS = 60
_DEEPEST = 20


def webfinger(call: Call) -> Response:
    if not (resource := call.request.query.get("resource")):
        raise Refusal(400)
    user = call.world.find(resource.removeprefix("acct:"))
    if not user or user.home != call.world.url:
        raise Refusal(404)
    if user.suspended:
        raise Refusal(410)
    links = [
        {"rel": "http://webfinger.net/rel/profile-page", "type": "text/html", "href": user.url},
        {"rel": "self", "type": "application/activity+json", "href": user.uri},
    ]
    response = json_response({"subject": f"acct:{user.address[1:]}", "aliases": [user.url, user.uri], "links": links})
    response.content_type = "application/jrd+json; charset=utf-8"
    return response


def lookup(call: Call) -> Response:
    if not (user := call.world.find(call.request.query.get("acct", ""))):
        raise not_found()
    return json_response(call.views.account(user))


def account(call: Call) -> Response:
    return json_response(call.views.account(_user(call)))


def statuses(call: Call) -> Response:
    user = _user(call)

    def wanted(post: Post) -> bool:
        if call.flag("exclude_replies") and post.parent and post.parent.author is not user:
            return False
        if (call.flag("exclude_reblogs") and post.boosted) or (call.flag("only_media") and not post.images):
            return False
        return post.is_visible_to(call.reader) and not call.flag("pinned")

    ids, headers = _page(call, (post.id for post in user.posts if wanted(post)), default=20, forwards="min_id")
    return json_response([call.views.status(call.world.posts[post_id]) for post_id in ids], headers=headers)


def hashtag(call: Call) -> Response:
    """Public posts, replies among them. A tag that nobody has used is only empty."""
    if call.world.closed_hashtags and not call.reader:
        raise invalid("This method requires an authenticated user")
    tag = re.compile(rf"(?<![\w/])#{re.escape(unquote(call.request.path.rpartition('/')[2]))}(?!\w)", re.IGNORECASE)
    posts = call.world.posts
    tagged = (
        post for post in posts.values() if post.is_visible and post.visibility == "public" and tag.search(post.text)
    )
    ids, headers = _page(call, (post.id for post in tagged), default=20, forwards="min_id")
    return json_response([call.views.status(posts[post_id]) for post_id in ids], headers=headers)


def following(call: Call) -> Response:
    user = _user(call)
    follows = {} if user.hides_follows or user.suspended else user.follows
    ids, headers = _page(call, follows, default=40, forwards="since_id")
    return json_response([call.views.account(follows[follow_id]) for follow_id in ids], headers=headers)


def status(call: Call) -> Response:
    return json_response(call.views.status(call.post(call.path_id)))


def search(call: Call) -> Response:
    """Finds a post by its address, and only when asked to resolve it."""
    address = call.request.query.get("q") if call.flag("resolve") else None
    found = [post for post in call.world.posts.values() if address in (post.url, post.uri) and not post.foreign_url]
    shown = [call.views.status(post) for post in found if post.is_visible_to(call.reader)]
    return json_response({"accounts": [], "statuses": shown, "hashtags": []})


def notifications(call: Call) -> Response:
    """Only mentions and quotes. A reply that does not name the account notifies nobody."""
    posts, wanted = call.world.posts, parse_qs(call.request.target.partition("?")[2]).get("types[]")

    def kind_of(post: Post) -> str | None:
        kinds = {"mention": call.user in post.mentions, "quote": post.quoted and post.quoted.author is call.user}
        return next((kind for kind, applies in kinds.items() if applies and (not wanted or kind in wanted)), None)

    others = (post for post in posts.values() if post.author is not call.user and not post.deleted)
    ids, headers = _page(call, (post.id for post in others if kind_of(post)), 40, "min_id")
    listed = [
        {"type": kind_of(posts[each]), "status": view} | {name: view[name] for name in ("id", "created_at", "account")}
        for each in ids
        for view in [call.views.status(posts[each])]
    ]
    return json_response(listed, headers=headers)


def context(call: Call) -> Response:
    post = call.post(call.path_id)
    relatives = {
        "ancestors": reversed([*islice(_ancestors(post), _MOST_ANCESTORS)]),
        "descendants": islice(_descendants(post, _DEEPEST), _MOST_DESCENDANTS),
    }
    return json_response(
        {name: [call.views.status(other) for other in posts if other.is_visible] for name, posts in relatives.items()}
    )


def _page(call: Call, ids: Iterable[int], default: int, forwards: str) -> tuple[list[int], dict[str, str]]:
    """One page of the ids, newest first, and its Link header. `min_id` gives the oldest that are in range."""
    size = min(call.number("limit") or default, 2 * default, call.world.max_page)
    min_id = call.number("min_id") if forwards == "min_id" else None
    after, before = (call.number("since_id") or 0) if min_id is None else min_id, call.number("max_id")
    in_range = sorted((each for each in ids if each > after and (before is None or each < before)), reverse=True)
    page = in_range[:size] if min_id is None else in_range[-size:]
    if not page:
        return [], {}
    address = f"{call.world.url}{call.request.path}?limit={size}"
    links = [f'<{address}&max_id={page[-1]}>; rel="next"'] if len(page) == size else []
    return page, {"link": ", ".join([*links, f'<{address}&{forwards}={page[0]}>; rel="prev"'])}


def _user(call: Call) -> User:
    if not (user := call.world.users.get(call.path_id)):
        raise not_found()
    return user


def _ancestors(post: Post) -> Iterator[Post]:
    while post.parent and not post.parent.deleted:
        post = post.parent
        yield post


def _descendants(post: Post, depth: int) -> Iterator[Post]:
    for reply in post.replies if depth else ():
        if not reply.deleted:
            yield reply
            yield from _descendants(reply, depth - 1)
