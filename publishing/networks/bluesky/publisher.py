"""Publishing to Bluesky. A thread is one write, under keys that are chosen and stored beforehand.

Beside the posts goes a postgate, which with no rules changes nothing for readers. It outlives a deleted post, and the
server refuses a write whose keys are in use. So it tells "deleted since" from "never written", and no repeat of the
write, however late, can bring a post back.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache, partial
from typing import IO, Any

from django.utils import timezone
from django.utils.functional import cached_property

from publishing.models import Attempt, Draft, Hold, Media
from publishing.networks.base import MentionPage, NotFound, Outgoing, Posted, Publisher, Thread, Uploaded
from publishing.networks.bluesky import addresses
from publishing.networks.bluesky.cards import link_card
from publishing.networks.bluesky.gates import gates_for
from publishing.networks.bluesky.language import languages_of, usual_language
from publishing.networks.bluesky.mentions import fetch_notifications
from publishing.networks.bluesky.richtext import first_link, rich_text
from publishing.networks.bluesky.rules import UNVERIFIED
from publishing.networks.notifications import read_back
from tenants.clients.bluesky.client import BlueskyClient, Post, Restrictions, Write
from tenants.clients.bluesky.records import GATE, POST, cid_of, key_of, new_key, uri_of
from tenants.clients.bluesky.repository import Repository
from tenants.clients.bluesky.xrpc import Json
from tenants.clients.errors import Refused
from tenants.context import Context
from tenants.logins import bluesky_client
from tenants.models import Connection
from twitter.articles.links import latest_posts

_EMBED = "app.bsky.embed"
_UPLOAD_LIFE = timedelta(hours=1)
_MAX_CARDS = 5
_COUNTS = {"like": "like_count", "repost": "retweet_count", "reply": "reply_count", "quote": "quote_count"}


class BlueskyPublisher(Publisher):
    looks_at_once = True

    def __init__(self, context: Context, connection: Connection) -> None:
        super().__init__(context, connection)
        self._did = connection.remote_id
        self._resolve = cache(lambda handle: self._client.resolve(handle))
        self._post_at = cache(self._read_post)
        self._cards_left = _MAX_CARDS

    def check(self) -> None:
        self._client.is_unverified()

    def own_posts(self, most: int) -> list[str]:
        return latest_posts(self.context, self.connection)[:most]

    def read_limits(self) -> dict[str, Any]:
        return limits_of(is_unverified=self._client.is_unverified())

    def check_source(self, draft: Draft) -> Hold.Reason | None:
        is_gone = addresses.parse_post_url(draft.source_url) and not self._post_at(draft.source_url)
        return Hold.Reason.SOURCE_DELETED if is_gone else None

    def upload(self, media: Media, file: IO[bytes], on_progress: Callable[[], object]) -> Uploaded:
        if media.kind != Media.Kind.IMAGE and self._client.is_unverified():
            raise Refused(UNVERIFIED)
        expires_at = timezone.now() + _UPLOAD_LIFE
        blob = self._client.upload(file.read(), media.mime)
        shape = {"aspectRatio": {"width": media.width, "height": media.height}} if media.width and media.height else {}
        return Uploaded(blob["ref"]["$link"], expires_at, {"blob": blob, "shape": shape})

    def plan(self, attempt: Attempt, thread: Thread) -> None:
        contents = [self._content(part, "" if at else thread.quote_url) for at, part in enumerate(thread.parts)]
        root, parent = self._place(thread)
        restrictions = self._client.restrictions()
        language = thread.options["language"] or usual_language(self._repository.latest(POST))
        # With the same keys, an earlier request that is still on its way and this one cannot both succeed.
        keys = [post["key"] for post in thread.earlier.plan["posts"]] if thread.earlier else []
        posts, now = [], timezone.now()
        for at, content in enumerate(contents):
            # Feeds shuffle posts that have the same time.
            moment = now + timedelta(milliseconds=at)
            key = keys[at] if at < len(keys) else new_key(moment)
            record = {"$type": POST, "createdAt": _timestamp(moment), **content}
            if languages := languages_of(content["text"], language):
                record["langs"] = languages
            if parent:
                record["reply"] = {"root": root, "parent": parent}
            parent = {"uri": uri_of(self._did, key), "cid": cid_of(record)}
            root = root or parent
            posts.append({"key": key, "cid": parent["cid"], "record": record})
        attempt.plan = {"posts": posts, "root": root, "restrictions": restrictions._asdict()}
        attempt.part_count = len(posts)

    def send(self, attempt: Attempt) -> list[Posted]:
        writes = [Write(POST, post["key"], post["record"]) for post in attempt.plan["posts"]]
        self._client.create([*writes, *gates_for(self._did, writes, Restrictions(**attempt.plan["restrictions"]))])
        return self._posted(attempt)

    def find(self, attempt: Attempt) -> list[Posted] | NotFound:
        key = attempt.plan["posts"][0]["key"]
        if self._repository.has(POST, key) or self._repository.has(GATE, key):
            return self._posted(attempt)
        self._repository.require_open()
        return NotFound.ABSENT

    def delete(self, post: Posted) -> None:
        self._client.delete(POST, key_of(post.id))

    def numbers(self, posts: Sequence[Posted]) -> dict[str, dict[str, int]]:
        found = self._client.posts([post.id for post in posts])
        return {uri: {ours: post.counts[name] for name, ours in _COUNTS.items()} for uri, post in found.items()}

    def mentions(self, cursor: Mapping[str, Any], *, since: datetime, most: int) -> MentionPage:
        return read_back(partial(fetch_notifications, self._client), cursor, since=since)

    @cached_property
    def _repository(self) -> Repository:
        return Repository(self.context.web(), self.connection.server, self._did)

    @cached_property
    def _client(self) -> BlueskyClient:
        return bluesky_client(self.context, self.connection)

    def _content(self, part: Outgoing, quote_url: str) -> Json:
        text, quote = part.text, None
        if quote_url:
            # The server would take a quote that its author forbids, and then show it as detached.
            if (quoted := self._post_at(quote_url)) and quoted.allows_quotes:
                quote = {"$type": f"{_EMBED}.record", "record": quoted.reference}
            else:
                text = f"{text} {quote_url}".lstrip()
        media = _files(part.media) if part.media else self._card(part.text)
        embed = {"$type": f"{_EMBED}.recordWithMedia", "record": quote, "media": media} if quote and media else None
        embed = embed or quote or media
        return rich_text(text, self._resolve) | ({"embed": embed} if embed else {})

    def _card(self, text: str) -> Json | None:
        if not (url := first_link(text)) or not self._cards_left or addresses.parse_post_url(url):
            return None
        self._cards_left -= 1
        return link_card(self.context, self._client, url)

    def _place(self, thread: Thread) -> tuple[Json | None, Json | None]:
        """Return the root and the parent that the first of the posts goes under."""
        if thread.parent:
            return thread.parent.ref["root"], {"uri": thread.parent.id, "cid": thread.parent.ref["cid"]}
        if not thread.reply_url:
            return None, None
        if (answered := self._post_at(thread.reply_url)) is None:
            raise Refused("The post that it answers is no longer on Bluesky.")
        if not answered.allows_replies:
            raise Refused("The author of the post that it answers does not allow your reply.")
        return answered.root, answered.reference

    def _read_post(self, url: str) -> Post | None:
        if (address := addresses.parse_post_url(url)) is None:
            return None
        did = address.author if address.author.startswith("did:") else self._resolve(address.author)
        uri = uri_of(did, address.key)
        return self._client.posts([uri]).get(uri) if did else None

    def _posted(self, attempt: Attempt) -> list[Posted]:
        return [
            Posted(
                uri_of(self._did, post["key"]),
                addresses.post_url(self._did, post["key"]),
                {"cid": post["cid"], "root": attempt.plan["root"]},
            )
            for post in attempt.plan["posts"]
        ]


def limits_of(*, is_unverified: bool) -> dict[str, Any]:
    return {"is_unverified": True} if is_unverified else {}


def _files(media: list[Media]) -> Json:
    def described(item: Media, name: str) -> Json:
        return {name: item.upload_data["blob"], "alt": item.alt_text, **item.upload_data["shape"]}

    if media[0].kind == Media.Kind.IMAGE:
        return {"$type": f"{_EMBED}.images", "images": [described(item, "image") for item in media]}
    looping = {"presentation": "gif"} if media[0].kind == Media.Kind.GIF else {}
    return {"$type": f"{_EMBED}.video", **described(media[0], "video"), **looping}


def _timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
