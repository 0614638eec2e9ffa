"""The door to X: routing, then signature, permissions, rate limits and credit, in that order."""

import math
import re
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from email.utils import formatdate

from ..pictures import image_type, picture
from ..wire import Json, Refusal, Request, Response, json_response
from . import limits, lists, oauth, posting, problems, reading, search, sign_in, uploads
from .call import Call
from .models import Keys
from .view import POST_PARAMETERS, USER_PARAMETERS
from .world import World


@dataclass(frozen=True, eq=False)
class Endpoint:
    line: re.Pattern[str]
    answer: Callable[[Call], Json]
    per_user: int  # calls in 15 minutes
    parameters: Collection[str] = ()
    per_app_daily: int | None = None
    status: int = 200


def _line(template: str) -> re.Pattern[str]:
    return re.compile(template.replace("{}", "([^/]+)"))


_PAGED = POST_PARAMETERS | reading.BOUNDS
ENDPOINTS = (
    Endpoint(_line("GET /2/users/{}/tweets"), reading.timeline, 900, _PAGED | {"exclude"}),
    Endpoint(_line("GET /2/users/{}/mentions"), reading.mentions, 300, _PAGED),
    Endpoint(_line("GET /2/tweets/search/recent"), search.recent, 300, _PAGED | {"query", "next_token", "sort_order"}),
    Endpoint(_line("GET /2/users/me"), reading.me, 75, USER_PARAMETERS),
    Endpoint(_line("GET /2/users/by"), reading.users_by_handle, 900, USER_PARAMETERS | {"usernames"}),
    Endpoint(_line("GET /2/users/by/username/{}"), reading.user_by_handle, 900, USER_PARAMETERS),
    Endpoint(_line("GET /2/users/{}"), reading.user_by_id, 900, USER_PARAMETERS),
    Endpoint(_line("GET /2/tweets"), reading.posts_by_id, 5000, POST_PARAMETERS | {"ids"}),
    Endpoint(_line("GET /2/tweets/{}"), reading.post_by_id, 900, POST_PARAMETERS),
    Endpoint(_line("GET /2/lists/{}"), lists.by_id, 75, lists.LOOKUP_PARAMETERS),
    Endpoint(_line("GET /2/lists/{}/members"), lists.members, 900, lists.MEMBERS_PARAMETERS),
    Endpoint(_line("POST /2/tweets"), posting.create, 100, per_app_daily=10_000, status=201),
    Endpoint(_line("DELETE /2/tweets/{}"), posting.delete, 50),
    Endpoint(_line("POST /2/users/{}/retweets"), posting.repost, 50),
    Endpoint(_line("POST /2/media/upload"), uploads.upload, 500, per_app_daily=50_000),
    Endpoint(_line("POST /2/media/upload/initialize"), uploads.initialize, 1875, per_app_daily=180_000),
    Endpoint(_line("POST /2/media/upload/{}/append"), uploads.append, 1875, per_app_daily=180_000),
    Endpoint(_line("POST /2/media/upload/{}/finalize"), uploads.finalize, 1875, per_app_daily=180_000),
    Endpoint(_line("GET /2/media/upload"), uploads.status, 1000, {"media_id", "command"}, per_app_daily=100_000),
    Endpoint(_line("POST /2/media/metadata"), uploads.metadata, 500, per_app_daily=50_000),
)
SIGN_IN = {
    "POST /oauth/request_token": sign_in.request_token,
    "GET /oauth/authorize": sign_in.authorize_page,
    "POST /oauth/access_token": sign_in.access_token,
}
_ACCESS_TOKEN = re.compile(r'oauth_token="([^"]*)"')
_PICTURE = re.compile(r"GET /pictures/(avatar-)?([0-9]+)\.png")


class X(World):
    def identify(self, request: Request) -> None:
        token = _ACCESS_TOKEN.search(request.headers.get("authorization", ""))
        if token and (keys := self.tokens.get(token[1])):
            request.caller = keys.user.id

    def handle(self, request: Request) -> Response:
        line = request.line
        with self.lock:
            for endpoint in ENDPOINTS:
                if match := endpoint.line.fullmatch(line):
                    return self._answer(endpoint, Call(self, request, self._authenticate(request), match.groups()))
            if line in SIGN_IN:
                return SIGN_IN[line](self, request)
        if match := _PICTURE.fullmatch(line):
            if match[1]:
                return Response(200, picture(match[2], 96, 96), "image/png")
            if media := self.media.get(int(match[2])):
                data = media.data if image_type(media.data) else picture(match[2])
                return Response(200, data, image_type(data) or "")
        raise problems.problem(404, "Not Found")

    def server_error(self) -> Response:
        return problems.problem(503, "Service Unavailable").response

    def too_many_requests(self, seconds: float) -> Response:
        headers = limits.limit_headers("x-rate-limit", 900, 0, math.ceil(time.time() + seconds))
        return limits.too_many_requests(headers).response

    def _authenticate(self, request: Request) -> Keys:
        signed = oauth.credentials(request)
        keys = self.tokens.get(signed.get("oauth_token", ""))
        if keys is None or keys.revoked or keys.user.deleted or keys.api_key != signed.get("oauth_consumer_key"):
            raise problems.unauthorized()
        self.verifier.verify(request, signed, keys.api_secret, keys.access_secret)
        return keys

    def _answer(self, endpoint: Endpoint, call: Call) -> Response:
        level = "read" if call.keys.read_only else "read-write"
        headers = {"x-access-level": level, "date": formatdate(self.now(), usegmt=True)}
        try:
            if self.enforces_rate_limits:
                headers |= self.limiter.take(self._buckets(endpoint, call.keys))
            _check_standing(call)
            for name in call.request.query:
                if name not in endpoint.parameters:
                    allowed = ",".join(sorted(endpoint.parameters))
                    raise problems.invalid(f"The query parameter [{name}] is not one of [{allowed}]")
            return json_response(endpoint.answer(call), endpoint.status, headers)
        except Refusal as refusal:
            refusal.response.headers |= headers
            raise

    def _buckets(self, endpoint: Endpoint, keys: Keys) -> list[limits.Bucket]:
        buckets = [limits.Bucket("x-rate-limit", (endpoint, keys.user), endpoint.per_user, limits.QUARTER_HOUR)]
        if endpoint.per_app_daily:
            buckets.append(
                limits.Bucket("x-app-limit-24hour", (endpoint, keys.app), endpoint.per_app_daily, limits.DAY)
            )
        if endpoint.answer is posting.create:
            buckets.append(limits.Bucket("x-user-limit-24hour", keys.user, self.posts_per_day, limits.DAY))
        return buckets


def _check_standing(call: Call) -> None:
    keys = call.keys
    if keys.user.suspended:
        raise problems.forbidden("The user used for authentication is suspended", "user-suspended")
    if keys.read_only and call.request.method != "GET":
        raise problems.forbidden(problems.READ_ONLY, "oauth1-permissions")
    if keys.no_credits:
        raise problems.problem(402, "Payment Required", "credits depleted", "credits-depleted")
    if keys.spend_capped:
        raise problems.forbidden("Your monthly spend cap has been reached.", "spend-cap-reached")
    if keys.usage_capped:
        raise problems.problem(429, "UsageCapExceeded", "Usage cap exceeded: Monthly product cap", "usage-capped")
