"""The endpoints that read a List. Each member returned is a billed user read."""

from ..wire import Json
from . import problems
from .call import Call
from .models import UserList
from .view import USER_PARAMETERS, View

LOOKUP_PARAMETERS = frozenset({"list.fields", "expansions", "user.fields"})
MEMBERS_PARAMETERS = USER_PARAMETERS | {"max_results", "pagination_token"}
_FIELDS = frozenset({"created_at", "description", "follower_count", "id", "member_count", "name", "private"})


def by_id(call: Call) -> Json:
    fields = call.choices("list.fields", _FIELDS)
    if not (found := _visible(call)):
        return {"errors": [problems.not_found("list", "id", call.path_id)]}
    optional = {
        "created_at": "2021-06-02T08:00:00.000Z",
        "description": "",
        "follower_count": 0,
        "member_count": len(found.members),
        "private": found.private,
    }
    return {"data": {"id": str(found.id), "name": found.name} | {k: v for k, v in optional.items() if k in fields}}


def members(call: Call) -> Json:
    view = View(call)
    size = min(call.number("max_results", 1, 100, default=100), call.world.max_page)
    start = call.id("pagination_token") or 0
    if not (found := _visible(call)):
        return {"errors": [problems.not_found("list", "id", call.path_id)]}
    page = [view.user(user) for user in found.members[start : start + size] if not (user.deleted or user.suspended)]
    meta: Json = {"result_count": len(page)}
    if len(found.members) > start + size:
        meta["next_token"] = str(start + size)
    return {"data": page, "meta": meta} if page else {"meta": meta}


def _visible(call: Call) -> UserList | None:
    found = call.world.lists.get(call.path_id)
    return found if found and (not found.private or found.owner is call.user) else None
