"""Recent search: its query language and its seven-day window."""

import re
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass

from ..wire import Json, Refusal
from .call import Call, as_id
from .models import Post, first_id_at
from .problems import invalid
from .reading import id_bounds, page
from .view import View
from .world import World

WEEK = 7 * 86400
MAX_QUERY = 512
_TOKEN = re.compile(r'-?\(|\)|-?"[^"]*"|[^\s()]+')
_QUALIFIERS: dict[str, Callable[[Post], bool]] = {
    "is:retweet": lambda post: post.reposted is not None,
    "is:reply": lambda post: post.parent is not None,
    "is:quote": lambda post: post.quoted is not None,
    "has:media": lambda post: bool(post.media),
}


@dataclass
class Clause:
    matches: Callable[[Post], bool]
    candidates: Collection[int] | None = None  # ids from an index, or None if only a scan can tell
    stands_alone: bool = True


def recent(call: Call) -> Json:
    world, view = call.world, View(call)
    size = call.number("max_results", 10, 100, default=10)
    call.choices("sort_order", frozenset({"recency", "relevancy"}))
    clause = Parser(world, call.required("query")).parse()
    now = time.time()
    _check_window(call, now)
    shown_until = now - max(world.timeline_lag, world.search_lag)

    def wanted(post: Post) -> bool:
        return (
            post.is_live
            and now - WEEK <= post.timestamp <= shown_until
            and not post.author.protected
            and post.author.is_visible_to(call.user)
            and clause.matches(post)
        )

    candidates = world.posts if clause.candidates is None else clause.candidates
    return page(view, sorted(candidates), id_bounds(call), wanted, size)


def _check_window(call: Call, now: float) -> None:
    given = call.request.query.keys()
    if given & {"since_id", "until_id"} and given & {"start_time", "end_time"}:
        raise invalid("Invalid use of 'since_id' or 'until_id' in conjunction with 'start_time' or 'end_time'.")
    earliest = time.strftime("%Y-%m-%dT%H:%MZ", time.gmtime(now - WEEK))
    if (since_id := call.id("since_id")) is not None and since_id < first_id_at(now - WEEK):
        raise invalid(f"'since_id' must be a tweet id created after {earliest}.", since_id=since_id)
    if (start := call.time("start_time")) is not None and start < int(now - WEEK):
        raise invalid(f"'start_time' must be on or after {earliest}")
    if (end := call.time("end_time")) is not None and end > now - 10:
        raise invalid("'end_time' must be a minimum of 10 seconds prior to the request time.")


class Parser:
    """A space means AND, which binds tighter than OR."""

    def __init__(self, world: World, query: str) -> None:
        self._world = world
        self._query = query
        self._tokens = _TOKEN.findall(query)[::-1]

    def parse(self) -> Clause:
        if len(self._query) > MAX_QUERY:
            raise self._error(f"Rule length exceeds the max allowable. The max is {MAX_QUERY}")
        clause = self._any()
        if self._tokens:
            raise self._error("extraneous input ')'")
        if not clause.stands_alone:
            raise self._error("Rules must contain at least one positive, standalone operator")
        return clause

    def _any(self) -> Clause:
        options = [self._all()]
        while self._take("OR"):
            options.append(self._all())
        indexed = [option.candidates for option in options if option.candidates is not None]
        return Clause(
            lambda post: any(option.matches(post) for option in options),
            {post_id for ids in indexed for post_id in ids} if len(indexed) == len(options) else None,
            all(option.stands_alone for option in options),
        )

    def _all(self) -> Clause:
        parts = []
        while self._tokens and self._tokens[-1] not in ("OR", ")"):
            parts.append(self._term(self._tokens.pop()))
        if not parts:
            raise self._error("a term is missing")
        return Clause(
            lambda post: all(part.matches(post) for part in parts),
            min((part.candidates for part in parts if part.candidates is not None), key=len, default=None),
            any(part.stands_alone for part in parts),
        )

    def _term(self, token: str) -> Clause:
        if token.startswith("-"):
            negated = self._term(token[1:])
            return Clause(lambda post: not negated.matches(post), stands_alone=False)
        if token == "(":
            group = self._any()
            if not self._take(")"):
                raise self._error("missing ')'")
            return group
        if token in _QUALIFIERS:
            return Clause(_QUALIFIERS[token], stands_alone=False)
        if token.startswith('"') or ":" not in token:
            return Clause(lambda post: token.strip('"').lower() in post.text.lower())
        return self._operator(*token.split(":", 1))

    def _operator(self, name: str, value: str) -> Clause:
        world = self._world
        if name == "conversation_id":
            root = as_id("query", value)
            return Clause(lambda post: post.conversation_id == root, world.conversations.get(root, []))
        if name not in ("from", "to"):
            raise self._error(f"Reference to invalid operator '{name}'")
        user = world.handles.get(value.lower()) or (world.users.get(int(value)) if value.isdecimal() else None)
        if user is None:
            return Clause(lambda post: False, [])
        if name == "from":
            return Clause(lambda post: post.author is user, user.timeline)
        return Clause(lambda post: bool(post.parent and post.parent.author is user), world.replies_to.get(user, []))

    def _take(self, token: str) -> bool:
        found = self._tokens[-1:] == [token]
        if found:
            self._tokens.pop()
        return found

    def _error(self, reason: str) -> Refusal:
        return invalid(f"There were errors processing your request: {reason}", query=self._query)
