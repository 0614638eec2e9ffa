"""Accounts and statuses in the shapes that Mastodon gives them."""

import html
import re
from datetime import UTC, datetime

from ..wire import Json
from .models import Attachment, Post, User

_LINK = re.compile(r"(https?://(?:www\.)?)(\S*[^\s.,;:!?)])|(?<![\w/])#(\w*[^\W\d]\w*)")
_SHOWN_CHARACTERS = 30


class Views:
    def __init__(self, url: str, *, has_quotes: bool = True) -> None:
        self._url = url
        self._has_quotes = has_quotes

    def account(self, user: User) -> Json:
        view: Json = {
            "id": str(user.id),
            "username": user.username,
            "acct": user.username if user.home == self._url else user.address[1:],
            "display_name": "" if user.suspended else user.name,
            "locked": False,
            "bot": False,
            "note": "",
            "url": user.url,
            "uri": user.uri,
            "created_at": "2022-11-05T00:00:00.000Z",
            "followers_count": 0,
            "following_count": len(user.follows),
            "statuses_count": len(user.posts),
            "hide_collections": user.hides_follows,
            "emojis": [],
            "fields": [],
        }
        if user.suspended:
            view["suspended"] = True
        if user.moved_to:
            view["moved"] = self.account(user.moved_to)
        return view

    def status(self, post: Post, nested: bool = False) -> Json:
        pictures = [self._picture(post.id + index, alt) for index, alt in enumerate(post.images)]
        approval = post.quote_approval if post.is_visible else "denied"
        return {
            **({"quote_approval": {"current_user": approval}} if self._has_quotes else {}),
            "id": str(post.id),
            "created_at": iso_time(post.timestamp),
            "edited_at": post.edited_at and iso_time(post.edited_at),
            "in_reply_to_id": post.parent and str(post.parent.id),
            "in_reply_to_account_id": post.parent and str(post.parent.author.id),
            "sensitive": post.sensitive or bool(post.warning),
            "spoiler_text": post.warning,
            "visibility": post.visibility,
            "language": post.language,
            "uri": post.uri,
            "url": post.url,
            "replies_count": sum(reply.is_visible for reply in post.replies),
            "reblogs_count": post.boosts,
            "favourites_count": post.favourites,
            "quotes_count": post.quotes,
            "content": self._content(post),
            "reblog": post.boosted and self.status(post.boosted),
            "account": self.account(post.author),
            "media_attachments": [self.attachment(each) for each in post.media] or pictures,
            "mentions": [{"id": str(user.id), "username": user.username, "url": user.url} for user in post.mentions],
            "tags": [],
            "emojis": [],
            "quote": post.quoted and self._quote(post.quoted, nested),
            "card": post.link and {"url": post.link[0], "title": post.link[1], "description": "", "type": "link"},
            "poll": None,
        }

    def attachment(self, file: Attachment) -> Json:
        view = self._picture(file.id, file.description) | {"type": file.kind}
        return view | {"url": None} if file.polls_left else view

    def _quote(self, quoted: Post, nested: bool) -> Json:
        state = "accepted" if quoted.is_visible else "deleted" if quoted.deleted else "unauthorized"
        if nested:
            return {"state": state, "quoted_status_id": str(quoted.id) if quoted.is_visible else None}
        return {"state": state, "quoted_status": self.status(quoted, nested=True) if quoted.is_visible else None}

    def _picture(self, media_id: int, alt: str) -> Json:
        url = f"{self._url}/media/{media_id}.png"
        return {"id": str(media_id), "type": "image", "url": url, "preview_url": url, "description": alt or None}

    def _content(self, post: Post) -> str:
        blocks = (self._linked(text) for text in re.split(r"\n{2,}", post.text) if text)
        paragraphs = (_with_mentions(block, post.mentions).replace("\n", "<br />") for block in blocks)
        fallback = f'<p class="quote-inline">RE: {self._linked(post.quoted.url)}</p>' if post.quoted else ""
        return fallback + "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)

    def _linked(self, text: str) -> str:
        markup, position = "", 0
        for match in _LINK.finditer(text):
            markup += html.escape(text[position : match.start()])
            if tag := match[3]:
                markup += f'<a href="{self._url}/tags/{tag}" class="mention hashtag" rel="tag">#<span>{tag}</span></a>'
            else:
                markup += _anchor(match[1], match[2])
            position = match.end()
        return markup + html.escape(text[position:])


def _with_mentions(markup: str, users: tuple[User, ...]) -> str:
    """A mention is shown without its domain."""
    for user in users:
        link = f'<a href="{user.url}" class="u-url mention">@<span>{user.username}</span></a>'
        markup = markup.replace(user.address, f'<span class="h-card" translate="no">{link}</span>')
    return markup


def _anchor(prefix: str, rest: str) -> str:
    shown, hidden = html.escape(rest[:_SHOWN_CHARACTERS]), html.escape(rest[_SHOWN_CHARACTERS:])
    return (
        f'<a href="{prefix}{shown}{hidden}" target="_blank" rel="nofollow noopener" translate="no">'
        f'<span class="invisible">{prefix}</span><span class="{"ellipsis" if hidden else ""}">{shown}</span>'
        f'<span class="invisible">{hidden}</span></a>'
    )


def iso_time(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
