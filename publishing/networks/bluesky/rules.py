"""What Bluesky takes."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from publishing.media.prepared import Prepared
from publishing.media.preparing import prepare_picture
from publishing.media.videos import shrink_video
from publishing.models import Draft, Media
from publishing.networks.base import Option, Rules
from publishing.networks.bluesky import addresses, richtext
from publishing.networks.bluesky.language import LANGUAGE
from publishing.networks.bluesky.richtext import MAX_BYTES, MAX_GRAPHEMES
from publishing.text.links import WHOLE
from tenants.clients.bluesky.identity import HANDLE
from tenants.errors import InvalidInput

# Half of what Bluesky's own servers take, and all that an older server does.
MAX_PICTURE_BYTES = 1_000_000
_MAX_VIDEO_BYTES = 50_000_000
UNVERIFIED = (
    "Bluesky plays a video or a GIF only if your email address is verified. Verify it there, under Settings → Account."
)


class BlueskyRules(Rules):
    limit = MAX_GRAPHEMES
    max_video_seconds = 600
    link_tail = WHOLE
    quote_room = len(richtext.shortest(f" {addresses.post_url('did:plc:someone', 'key')}"))

    def length(self, text: str) -> int:
        """In graphemes. Text that passes the limit in bytes first is counted by its share of that."""
        text = richtext.shortest(text)
        size, count = richtext.size(text), richtext.graphemes(text)
        return count if size <= MAX_BYTES else max(count, math.ceil(size * MAX_GRAPHEMES / MAX_BYTES))

    def is_own_handle(self, handle: str) -> bool:
        return bool(re.fullmatch(HANDLE, handle))

    def offers(self) -> dict[str, Option]:
        hint = "A code such as en, de or ja. With none, it is that of your latest posts."
        return {"language": Option("Language", pattern=f"({LANGUAGE})?", hint=hint)}

    def warning(self, media: Sequence[Media]) -> str:
        has_video = any(item.kind != Media.Kind.IMAGE for item in media)
        return UNVERIFIED if has_video and self.connection.limits.get("is_unverified") else ""

    def check(self, text: str, media: Sequence[Media]) -> None:
        shortest = richtext.shortest(text)
        if (size := richtext.size(shortest)) > MAX_BYTES and richtext.graphemes(shortest) <= MAX_GRAPHEMES:
            raise InvalidInput(
                f"The text takes {size:,} bytes, and Bluesky’s limit is {MAX_BYTES:,}. "
                "Take out some emoji or split it into a thread."
            )
        super().check(text, media)

    def needs_fitting(self, media: Media) -> bool:
        """Bluesky shows only a GIF's first frame, so it goes as a video."""
        most = MAX_PICTURE_BYTES if media.kind == Media.Kind.IMAGE else _MAX_VIDEO_BYTES
        return media.kind == Media.Kind.GIF or media.size > most

    def fit(self, media: Media, source: Path, workdir: Path) -> Prepared:
        if media.kind == Media.Kind.IMAGE:
            return prepare_picture(source, workdir, max_bytes=MAX_PICTURE_BYTES)
        # A GIF stays one in kind, so that it is shown in a loop.
        fitted = shrink_video(source, workdir, max_bytes=_MAX_VIDEO_BYTES)
        return fitted._replace(kind="gif") if media.kind == Media.Kind.GIF else fitted

    def can_quote(self, draft: Draft) -> bool:
        return bool(addresses.parse_post_url(draft.source_url))

    def can_reply(self, url: str) -> bool:
        return bool(addresses.parse_post_url(url))

    def profile_url(self) -> str:
        return addresses.profile_url(self.connection.remote_id)
