"""The endpoints that look up users and posts, and read timelines."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import islice

from ..wire import Json
from . import billing, problems, text
from .call import Call, as_id
from .models import Post, User, first_id_at
from .view import View, unavailable

BOUNDS = frozenset({"max_results", "since_id", "until_id", "start_time", "end_time", "pagination_token"})
EXCLUDABLE = frozenset({"replies", "retweets"})
EARLIEST_TIME = 1289001600
DEPTH = 3200
DEPTH_WITHOUT_REPLIES = 800
MENTIONS_DEPTH = 800
_HANDLE = re.compile(r"[A-Za-z0-9_]{1,15}")
_PAGE_TOKEN = re.compile(r"7140dib([0-9a-f]{1,16})")


def me(call: Call) -> Json:
    return {"data": View(call).user(call.user, billed=False)}


def user_by_id(call: Call) -> Json:
    return _single(_users(call, "id", {str(call.path_id): call.world.users.get(call.path_id)}))


def user_by_handle(call: Call) -> Json:
    return _single(_users_by_handle(call, "username", call.path_values))


def users_by_handle(call: Call) -> Json:
    return _users_by_handle(call, "usernames", call.required_list("usernames", 100))


def post_by_id(call: Call) -> Json:
    return _single(_posts(call, "id", [call.path_id]))


def posts_by_id(call: Call) -> Json:
    return _posts(call, "ids", [as_id("ids", value) for value in call.required_list("ids", 100)])


def timeline(call: Call) -> Json:
    world, view, user_id = call.world, View(call), call.path_id
    size = call.number("max_results", 5, 100, default=10)
    bounds = id_bounds(call)
    exclude = call.choices("exclude", EXCLUDABLE)
    if not world.honours_exclude:
        exclude = set()
    author = world.users.get(user_id)
    if error := _user_problem(author, "id", str(user_id)):
        return {"errors": [error]}
    assert author
    if not author.is_visible_to(call.user):
        return {"errors": [problems.not_authorized("user", "id", user_id)]}
    shown_until = world.now() - world.timeline_lag

    def wanted(post: Post) -> bool:
        if post.timestamp > shown_until or (post.reposted and "retweets" in exclude):
            return False
        if post.parent and "replies" in exclude:
            return world.exclude_keeps_self_replies and post.parent.author is author
        return True

    depth = DEPTH_WITHOUT_REPLIES if "replies" in exclude else DEPTH
    price = billing.OWN_POST_READ if author is call.user is call.keys.app.owner else billing.POST_READ
    return page(view, author.timeline[-depth:], bounds, wanted, size, price)


def mentions(call: Call) -> Json:
    size, user = call.number("max_results", 5, 100, default=10), call.world.users.get(call.path_id)
    if error := _user_problem(user, "id", str(call.path_id)):
        return {"errors": [error]}
    assert user
    ids = sorted(post.id for post in call.world.posts.values() if post.is_live and names(post, user))
    return page(
        View(call), ids[-MENTIONS_DEPTH:], id_bounds(call), lambda post: post.author.is_visible_to(call.user), size
    )


def names(post: Post, user: User) -> bool:
    """Whether a post mentions the user, as a reply to them does."""
    is_reply = post.parent is not None and post.parent.author is user and post.author is not user
    return is_reply or user.handle.lower() in text.MENTION.findall(post.text.lower())


def id_bounds(call: Call) -> tuple[int, int]:
    """Every bound in the request, as the two ids that results lie strictly between."""
    after, before = [call.id("since_id") or 0], [call.id("until_id") or 10**19]
    if not call.world.honours_since_id:
        after = [0]
    start, end = call.time("start_time"), call.time("end_time")
    for name, value in (("start_time", start), ("end_time", end)):
        if value is not None and value < EARLIEST_TIME:
            raise problems.invalid(f"The `{name}` query parameter must be on or after 2010-11-06T00:00:00Z")
    if start and end and end < start:
        raise problems.invalid("'start_time' must be before 'end_time'")
    if start:
        after.append(first_id_at(start) - 1)
    if end:
        before.append(first_id_at(end))
    for name in ("pagination_token", "next_token"):
        if (token := call.request.query.get(name)) is not None:
            if not (position := _PAGE_TOKEN.fullmatch(token)):
                raise problems.invalid(f"The `{name}` query parameter value [{token}] is not valid", **{name: token})
            before.append(int(position[1], 16))
    return max(after), min(before)


def page(
    view: View,
    ascending_ids: Sequence[int],
    bounds: tuple[int, int],
    wanted: Callable[[Post], bool],
    size: int,
    price: Decimal = billing.POST_READ,
) -> Json:
    world = view.call.world
    size = min(size, world.max_page)
    in_range = ascending_ids[bisect_right(ascending_ids, bounds[0]) : bisect_left(ascending_ids, bounds[1])]
    found = list(islice(filter(wanted, (world.posts[post_id] for post_id in reversed(in_range))), size + 1))
    posts = found[:size]
    meta: Json = {"result_count": len(posts)}
    if posts:
        meta |= {"newest_id": str(posts[0].id), "oldest_id": str(posts[-1].id)}
    if len(found) > size:
        meta["next_token"] = f"7140dib{posts[-1].id:x}"
    return view.posts(posts, price=price) | {"meta": meta}


def _users_by_handle(call: Call, parameter: str, handles: Sequence[str]) -> Json:
    for handle in handles:
        if not _HANDLE.fullmatch(handle):
            message = f"The `{parameter}` query parameter value [{handle}] does not match ^{_HANDLE.pattern}$"
            raise problems.invalid(message, **{parameter: handle})
    return _users(call, parameter, {handle: call.world.handles.get(handle.lower()) for handle in handles})


def _users(call: Call, parameter: str, found: dict[str, User | None]) -> Json:
    view = View(call)
    answer: Json = {}
    for value, user in found.items():
        if error := _user_problem(user, parameter, value):
            answer.setdefault("errors", []).append(error)
        elif user:
            answer.setdefault("data", []).append(view.user(user))
    return answer


def _user_problem(user: User | None, parameter: str, value: str) -> Json | None:
    if user is None or user.deleted:
        return problems.not_found("user", parameter, value)
    return problems.suspended(parameter, value) if user.suspended else None


def _posts(call: Call, parameter: str, ids: list[int]) -> Json:
    errors = {post_id: error for post_id in ids if (error := unavailable(call, post_id, parameter))}
    posts = [call.world.posts[post_id] for post_id in ids if post_id not in errors]
    return View(call).posts(posts, list(errors.values()))


def _single(answer: Json) -> Json:
    return answer | {"data": answer["data"][0]} if "data" in answer else answer
