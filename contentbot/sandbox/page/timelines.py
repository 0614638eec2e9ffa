"""What has reached each network, as the page shows it."""

from dataclasses import dataclass

from ..bluesky import Bluesky
from ..mastodon import Mastodon
from ..pictures import image_type
from ..wire import Json
from ..x import X


def attachment(url: str, data: bytes, kind: str, name: str) -> Json:
    shown_as = "file" if kind in ("document", "voice") else "picture" if image_type(data) else "video"
    return {"url": url, "shownAs": shown_as, "name": name}


@dataclass
class Timelines:
    """Of X's browser user, and of everyone who can log in to the other two."""

    x: X
    bluesky: Bluesky
    mastodon: Mastodon

    def posts(self) -> list[Json]:
        return [*self._on_x(), *self._on_bluesky(), *self._on_mastodon()]

    def file(self, name: str) -> bytes | None:
        """Return the picture or video that a post's `/media/` address names."""
        if name.isdecimal():
            return media.data if (media := self.x.media.get(int(name))) else None
        with self.bluesky.lock:
            return next((user.blobs[name].data for user in self.bluesky.users.values() if name in user.blobs), None)

    def _on_x(self) -> list[Json]:
        return [
            {
                "network": "X",
                "id": str(post.id),
                "name": post.author.name,
                "handle": f"@{post.author.handle}",
                "text": post.text,
                "isReply": post.parent is not None,
                "media": [attachment(f"/media/{m.id}", m.data, m.kind, m.alt_text or m.kind) for m in post.media],
                "notes": [],
                "at": post.timestamp,
            }
            for post in (self.x.posts_by(self.x.browser_user) if self.x.browser_user else ())
        ]

    def _on_bluesky(self) -> list[Json]:
        with self.bluesky.lock:
            return [
                {
                    "network": "Bluesky",
                    "id": post.uri,
                    "name": user.name,
                    "handle": f"@{user.handle}",
                    "text": post.text,
                    "isReply": post.parent is not None,
                    "media": [
                        attachment(f"/media/{cid}", blob.data, "media", blob.mime)
                        for cid, blob in user.blobs.items()
                        if blob in post.media
                    ],
                    "notes": [
                        *([f"Link card: {post.link[1] or post.link[0]}"] if post.link else []),
                        *([f"Quoting: {post.quoted.text}"] if post.quoted else []),
                    ],
                    "at": post.indexed_at,
                }
                for user in self.bluesky.users.values()
                if user.app_passwords
                for post in self.bluesky.posts_by(user)
            ]

    def _on_mastodon(self) -> list[Json]:
        with self.mastodon.lock:
            return [
                {
                    "network": "Mastodon",
                    "id": post.uri,
                    "name": user.name,
                    "handle": user.address,
                    "text": post.text,
                    "isReply": post.parent is not None,
                    "media": [],
                    "notes": [
                        *([f"Content warning: {post.warning}"] if post.warning else []),
                        *([f"Visibility: {post.visibility}"] if post.visibility != "public" else []),
                        *([f"Quoting: {post.quoted.text}"] if post.quoted else []),
                        *(f"Attached: {file.description or file.kind}" for file in post.media),
                    ],
                    "at": post.timestamp,
                }
                for user in dict.fromkeys(token.user for token in self.mastodon.tokens.values())
                for post in self.mastodon.posts_by(user)
            ]
