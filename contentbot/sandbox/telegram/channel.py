"""A channel: who may post there, and what its readers see."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..wire import Json
from .errors import bad_request
from .group import Group
from .models import BOT, File, Message

if TYPE_CHECKING:
    from .world import World

_RIGHTS = (
    *("can_be_edited", "is_anonymous", "can_manage_chat", "can_delete_messages", "can_manage_video_chats"),
    *("can_restrict_members", "can_promote_members", "can_change_info", "can_invite_users"),
    *("can_post_stories", "can_edit_stories", "can_delete_stories", "can_edit_messages"),
)


@dataclass(frozen=True)
class Post:
    """One message, or all those of an album."""

    text: str
    media: list[File]
    parent: "Post | None"
    url: str
    timestamp: float
    is_silent: bool


class Channel(Group):
    """The bot is in it as an administrator who may post, and may delete only its own posts."""

    def __init__(self, world: "World", number: int, title: str, *, owner: int, name: str = "") -> None:
        super().__init__(world, -(10**12) - number, title, "administrator")
        self.profile |= {"type": "channel"} | ({"username": name} if name else {})
        self.url = f"https://t.me/{name}" if name else f"https://t.me/c/{number}"
        self.statuses[owner] = "creator"
        self.posters = {BOT["id"]}  # the administrators who may post
        world.chats[self.id] = self

    @property
    def posts(self) -> list[Post]:
        grouped: dict[str | int, list[Message]] = {}
        for message in self.messages:
            grouped.setdefault(message.album or message.id, []).append(message)
        posts: dict[int, Post] = {}
        for first, *rest in grouped.values():
            media = [each.media for each in (first, *rest) if each.media]
            parent = posts.get(first.reply_to.id) if first.reply_to else None
            posts[first.id] = Post(first.text, media, parent, f"{self.url}/{first.id}", first.at, first.silent)
        return list(posts.values())

    def make_admin(self, user_id: int, *, may_post: bool = True) -> None:
        self.statuses[user_id] = "administrator"
        (self.posters.add if may_post else self.posters.discard)(user_id)

    def check_sending(self, topic_id: int | None) -> None:
        if BOT["id"] not in self.posters:
            raise bad_request("need administrator rights in the channel chat")
        super().check_sending(topic_id)

    def may_delete(self, message: Message) -> bool:
        return message.from_bot and BOT["id"] in self.posters

    def member(self, user_id: int) -> Json:
        user = BOT if user_id == BOT["id"] else {"id": user_id, "is_bot": False, "first_name": "Someone"}
        member: Json = {"user": user, "status": self.statuses.get(user_id, "left")}
        if member["status"] == "administrator":
            return member | dict.fromkeys(_RIGHTS, False) | {"can_post_messages": user_id in self.posters}
        return member | ({"is_anonymous": False} if member["status"] == "creator" else {})
