"""X's users and posts, as the rest of the project wants them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self
from xml.sax.saxutils import unescape

from tenants.parsing.decoding import storable

_ID_EPOCH_MS = 1288834974657
_MAX_LINE = 300
_MAX_HANDLE = 50


def id_time(post_id: int) -> datetime:
    return datetime.fromtimestamp(((post_id >> 22) + _ID_EPOCH_MS) / 1000, UTC)


def last_id_before(moment: datetime) -> int:
    return ((int(moment.timestamp() * 1000) - _ID_EPOCH_MS) << 22) - 1


def as_id(value: Any) -> int:
    if not 0 <= (number := int(str(value))) < 2**63:
        raise ValueError("Not an id.")
    return number


def as_text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError("Not text.")
    return storable(value)


def as_list(value: Any) -> list[Any]:
    """X leaves out a list that would be empty."""
    if not isinstance(value, list | None):
        raise TypeError("Not a list.")
    return value or []


@dataclass(frozen=True)
class User:
    id: int
    handle: str
    name: str
    bio: str
    is_premium: bool

    @classmethod
    def parse(cls, data: dict[str, Any]) -> Self:
        return cls(
            id=as_id(data["id"]),
            handle=_handle(data["username"]),
            name=storable(data.get("name") or ""),
            bio=storable(data.get("description") or ""),
            is_premium=data.get("subscription_type") in ("Basic", "Premium", "PremiumPlus"),
        )


@dataclass(frozen=True)
class Post:
    id: int
    versions: tuple[int, ...]
    author_id: int
    conversation_id: int
    parent_id: int | None
    parent_author_id: int | None
    is_repost: bool
    text: str
    links: tuple[str, ...]
    media_ids: tuple[str, ...]
    created_at: datetime
    metrics: dict[str, int]
    quoted_id: int | None = None
    link_title: str = ""

    @property
    def first_id(self) -> int:
        return self.versions[0]

    @property
    def latest_id(self) -> int:
        return self.versions[-1]

    @property
    def replies_to_someone_else(self) -> bool:
        return self.parent_id is not None and self.parent_author_id != self.author_id

    @property
    def extras(self) -> dict[str, Any]:
        """What it shows beside its text. Alt text would take an expansion, which X may bill."""
        extras = {"link_title": self.link_title, "pictures": [""] * len(self.media_ids)}
        return {name: value for name, value in extras.items() if value}

    @classmethod
    def parse(cls, data: dict[str, Any]) -> Self:
        post_id = as_id(data["id"])
        references = {ref["type"]: as_id(ref["id"]) for ref in as_list(_either(data, "referenced_{}s"))}
        body = _either(data, "note_{}") or data
        urls = [url for source in (body, data) for url in (source.get("entities") or {}).get("urls", ())]
        created_at = data.get("created_at")
        return cls(
            id=post_id,
            versions=tuple(map(as_id, as_list(_either(data, "edit_history_{}_ids")) or [post_id])),
            author_id=as_id(data["author_id"]),
            conversation_id=as_id(data.get("conversation_id") or post_id),
            parent_id=references.get("replied_to"),
            parent_author_id=as_id(data.get("in_reply_to_user_id") or 0) or None,
            is_repost="retweeted" in references,
            text=_whole_text(body.get("text", ""), urls, data.get("article") or {}),
            links=tuple(as_text(url.get("expanded_url") or url["url"]) for url in urls if not url.get("media_key")),
            media_ids=tuple(key.split("_")[-1] for key in (data.get("attachments") or {}).get("media_keys", ())),
            created_at=datetime.fromisoformat(created_at).astimezone(UTC) if created_at else id_time(post_id),
            metrics={name: count for name, count in (data.get("public_metrics") or {}).items() if type(count) is int},
            quoted_id=references.get("quoted"),
            link_title=storable(next((url["title"] for url in urls if url.get("title")), ""))[:_MAX_LINE],
        )


@dataclass(frozen=True)
class Page:
    """Newest first. A short or empty page need not be the last."""

    posts: list[Post]
    next_token: str | None


def _handle(value: Any) -> str:
    if not 0 < len(handle := as_text(value)) <= _MAX_HANDLE:
        raise ValueError("Not a handle.")
    return handle


def _either(data: dict[str, Any], name: str) -> Any:
    """X names these fields after tweets or after posts, depending on the day."""
    return data.get(name.format("tweet")) or data.get(name.format("post"))


def _whole_text(text: str, urls: list[dict[str, Any]], article: dict[str, Any]) -> str:
    text = unescape(text)
    for url in urls:
        text = text.replace(url["url"], "" if url.get("media_key") else url.get("expanded_url") or url["url"])
    pieces = (article.get("title"), article.get("plain_text"), text.strip())
    return storable("\n\n".join(filter(None, pieces)))
