"""Users and posts in the shapes that the lexicons give them."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from ..wire import Json
from .identifiers import blob_cid, record_cid
from .models import POST, Post, Repost, User

_DEFS = "app.bsky.feed.defs"
_EMBED = "app.bsky.embed"
_LINK = re.compile(r"(https?://[^\s/]+)(\S*[^\s.,;:!?)])?")
_LONGEST_PATH = 15


class Views:
    def __init__(self, url: str) -> None:
        self._url = url

    def profile(self, user: User) -> Json:
        labels = _labels(user, f"at://{user.did}/app.bsky.actor.profile/self", user.labels)
        return {"did": user.did, "handle": user.handle, "labels": labels} | _present(displayName=user.name)

    def feed_item(self, entry: Post | Repost) -> Json:
        if isinstance(entry, Repost):
            reason = {
                "$type": f"{_DEFS}#reasonRepost",
                "by": self.profile(entry.author),
                "indexedAt": _time(entry.indexed_at),
            }
            return self.feed_item(entry.post) | {"reason": reason}
        reply = entry.parent and {"root": self._post_or_gap(entry.root), "parent": self._post_or_gap(entry.parent)}
        return _present(post=self.post(entry), reply=reply)

    def post(self, post: Post) -> Json:
        return self._common(post) | _present(record=record_of(post), embed=self._embed(post, nested=False))

    def thread(self, post: Post, height: int, depth: int) -> Json:
        if not post.is_visible:
            return _not_found(post, f"{_DEFS}#notFoundPost")
        view: Json = {"$type": f"{_DEFS}#threadViewPost", "post": self.post(post)}
        if post.parent and height:
            view["parent"] = self.thread(post.parent, height - 1, 0)
        if depth:
            view["replies"] = [self.thread(reply, 0, depth - 1) for reply in post.replies if reply.is_visible]
        return view

    def _post_or_gap(self, post: Post) -> Json:
        if not post.is_visible:
            return _not_found(post, f"{_DEFS}#notFoundPost")
        return {"$type": f"{_DEFS}#postView"} | self.post(post)

    def _common(self, post: Post) -> Json:
        return _reference(post) | {
            "author": self.profile(post.author),
            "replyCount": sum(not reply.deleted for reply in post.replies),
            "repostCount": post.reposts,
            "likeCount": post.likes,
            "quoteCount": post.quotes,
            "indexedAt": _time(post.indexed_at),
            "labels": _labels(post.author, post.uri, post.labels),
        }

    def _embed(self, post: Post, nested: bool) -> Json | None:
        media: Json | None = None
        if post.images:
            address = f"{self._url}/img/{post.rkey}"
            images = [{"thumb": address, "fullsize": address, "alt": alt} for alt in post.images]
            media = {"$type": f"{_EMBED}.images#view", "images": images}
        elif post.link:
            media = {"$type": f"{_EMBED}.external#view", "external": _card(*post.link)}
        quote = {"$type": f"{_EMBED}.record#view", "record": self._quoted(post.quoted, nested)} if post.quoted else None
        return _joined(quote, media, f"{_EMBED}.recordWithMedia#view")

    def _quoted(self, post: Post, nested: bool) -> Json:
        if not post.allows_quotes:
            return {"$type": f"{_EMBED}.record#viewDetached", "uri": post.uri, "detached": True}
        if not post.is_visible:
            return _not_found(post, f"{_EMBED}.record#viewNotFound")
        view = {"$type": f"{_EMBED}.record#viewRecord", "value": record_of(post)} | self._common(post)
        if not nested:
            view["embeds"] = [embed] if (embed := self._embed(post, nested=True)) else []
        return view


def record_of(post: Post) -> Json:
    if post.written:
        return post.written
    text, facets = _rich_text(post.text)
    media: Json | None = None
    if post.images:
        blob = {"$type": "blob", "ref": {"$link": blob_cid(post.rkey.encode())}, "mimeType": "image/png", "size": 1000}
        media = {"$type": f"{_EMBED}.images", "images": [{"alt": alt, "image": blob} for alt in post.images]}
    elif post.link:
        media = {"$type": f"{_EMBED}.external", "external": _card(*post.link)}
    quote = {"$type": f"{_EMBED}.record", "record": _reference(post.quoted)} if post.quoted else None
    labels = {"$type": "com.atproto.label.defs#selfLabels", "values": [{"val": value} for value in post.labels]}
    return {"$type": "app.bsky.feed.post", "text": text, "createdAt": _time(post.created_at)} | _present(
        facets=facets,
        reply=post.parent and {"root": _reference(post.root), "parent": _reference(post.parent)},
        embed=_joined(quote, media, f"{_EMBED}.recordWithMedia"),
        labels=post.labels and labels,
    )


def _rich_text(typed: str) -> tuple[str, list[Json]]:
    text, facets, position = "", [], 0
    for link in _LINK.finditer(typed):
        text += typed[position : link.start()]
        start, path = len(text.encode()), link[2] or ""
        text += link[1].partition("://")[2] + (path if len(path) <= _LONGEST_PATH else f"{path[:13]}...")
        index = {"byteStart": start, "byteEnd": len(text.encode())}
        facets.append({"index": index, "features": [{"$type": "app.bsky.richtext.facet#link", "uri": link[0]}]})
        position = link.end()
    return text + typed[position:], facets


def _joined(quote: Json | None, media: Json | None, kind: str) -> Json | None:
    return {"$type": kind, "record": quote, "media": media} if quote and media else quote or media


def _card(uri: str, title: str) -> Json:
    return {"uri": uri, "title": title, "description": ""}


def _labels(source: User, uri: str, values: Sequence[str]) -> list[Json]:
    return [{"src": source.did, "uri": uri, "val": value, "cts": _time(0)} for value in values]


def _not_found(post: Post, kind: str) -> Json:
    return {"$type": kind, "uri": post.uri, "notFound": True}


def _reference(post: Post) -> Json:
    record = post.author.records.get((POST, post.rkey))
    return {"uri": post.uri, "cid": record_cid(record or post.uri)}


def _time(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _present(**values: object) -> Json:
    return {name: value for name, value in values.items() if value}
