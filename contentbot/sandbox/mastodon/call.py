"""One request to a Mastodon server, as its endpoints see it."""

from dataclasses import dataclass

from ..wire import Json, Refusal, Request
from .models import Post, Token, User
from .views import Views
from .world import World

_QUOTES_FROM_API_VERSION = 7


@dataclass(slots=True)
class Call:
    world: World
    request: Request
    path_id: int = 0
    token: Token | None = None

    @property
    def reader(self) -> User | None:
        return self.token.user if self.token else None

    @property
    def user(self) -> User:
        if not self.token:
            raise invalid("This method requires an authenticated user")
        return self.token.user

    @property
    def has_quotes(self) -> bool:
        return (self.world.api_version or 0) >= _QUOTES_FROM_API_VERSION

    @property
    def views(self) -> Views:
        return Views(self.world.url, has_quotes=self.has_quotes)

    @property
    def fields(self) -> Json:
        return self.request.json if isinstance(self.request.json, dict) else self.request.form

    def number(self, name: str) -> int | None:
        value = self.request.query.get(name, "")
        return int(value) if value.isdecimal() else None

    def flag(self, name: str) -> bool:
        return self.request.query.get(name, "") not in ("", "0", "f", "F", "false", "FALSE", "off", "OFF")

    def post(self, post_id: object) -> Post:
        post = self.world.posts.get(int(str(post_id))) if str(post_id).isdecimal() else None
        if not (post and post.is_visible_to(self.reader)):
            raise not_found()
        return post


def not_found() -> Refusal:
    return Refusal(404, {"error": "Record not found"})


def invalid(why: str) -> Refusal:
    return Refusal(422, {"error": why})
