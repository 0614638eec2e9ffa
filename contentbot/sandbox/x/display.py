"""Turns submitted text into the text that X gives back: shortened links, escapes, entities, truncation."""

import hashlib
import html
from dataclasses import dataclass, field

from ..wire import Json
from . import text
from .models import Post

REPOST_LIMIT = 140
_TAGS = (("mentions", "username", text.MENTION), ("hashtags", "tag", text.HASHTAG), ("cashtags", "tag", text.CASHTAG))


@dataclass
class Display:
    post_id: int
    text: str = ""
    urls: list[Json] = field(default_factory=list)

    def add_text(self, submitted: str) -> None:
        for piece, is_link in text.pieces(submitted):
            if is_link:
                self._add_link(piece if piece.lower().startswith(("http://", "https://")) else f"http://{piece}")
            else:
                self.text += html.escape(piece, quote=False)

    def add_trailing_link(self, target: str, **extra: str) -> None:
        self.text += " " if self.text else ""
        self._add_link(target, **extra)

    def entities(self) -> Json:
        found = {
            kind: [{"start": tag.start(), "end": tag.end(), key: tag[1]} for tag in pattern.finditer(self.text)]
            for kind, key, pattern in _TAGS
        }
        return {kind: entries for kind, entries in {"urls": self.urls, **found}.items() if entries}

    def _add_link(self, target: str, **extra: str) -> None:
        short = "https://t.co/" + hashlib.sha256(ascii((self.post_id, target)).encode()).hexdigest()[:10]
        shown = target.partition("://")[2].removeprefix("www.")
        self.urls.append(
            {
                "start": len(self.text),
                "end": len(self.text) + len(short),
                "url": short,
                "expanded_url": target,
                "display_url": shown if len(shown) <= 26 else shown[:25] + "…",
                **extra,
            }
        )
        self.text += short


def display(post: Post) -> tuple[Display, Display | None]:
    """The post's `text`, and its note if it is too long to be all there."""
    whole = text.normalise(post.text)
    main, note = Display(post.id), None
    limit = REPOST_LIMIT if post.reposted else text.LIMIT
    if text.weighted_length(whole) <= limit:
        main.add_text(whole)
    else:
        main.add_text(text.cut(whole, limit - 2).rstrip() + "…")
        if not post.reposted:
            main.add_trailing_link(f"https://x.com/i/web/status/{post.id}")
            note = Display(post.id)
            note.add_text(whole)
    if post.article:
        main.add_trailing_link(f"https://x.com/i/article/{post.id}")
    if post.media:
        page = "video" if post.media[0].kind == "video" else "photo"
        main.add_trailing_link(f"{post.url}/{page}/1", media_key=post.media[0].key)
    if post.quoted:
        main.add_trailing_link(post.quoted.url)
    for url in main.urls + (note.urls if note else []):
        if post.link and url["expanded_url"] == post.link[0]:
            url |= {"status": 200, "title": post.link[1], "unwound_url": post.link[0]}
    return main, note
