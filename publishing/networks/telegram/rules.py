"""What a channel takes."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from publishing.media.prepared import MB, Prepared
from publishing.media.preparing import prepare_picture
from publishing.media.videos import shrink_video
from publishing.models import Media
from publishing.networks.base import Rules
from publishing.networks.telegram import addresses
from publishing.networks.telegram.channel import MAX_UPLOAD_BYTES
from publishing.text.counting import utf16_length
from publishing.text.links import WHOLE
from tenants.errors import InvalidInput

MAX_CAPTION = 1024
_MAX_PICTURE_BYTES = 10 * MB
_MAX_SIDES = 10_000  # a picture's width and height together
_MAX_RATIO = 20


class TelegramRules(Rules):
    limit = 4096
    max_images = 10
    link_tail = WHOLE
    deletable_for = timedelta(hours=48)

    @property
    def public_name(self) -> str:
        return self.connection.limits.get("public_name", "")

    def limit_with(self, media: Sequence[Media]) -> int:
        return MAX_CAPTION if media else self.limit

    def length(self, text: str) -> int:
        return utf16_length(text)

    def is_own_handle(self, handle: str) -> bool:
        """Its handles look like X's, and any but the channel's own may be a stranger's here."""
        return handle.lower() == self.public_name.lower()

    def check_media(self, media: Sequence[Media]) -> None:
        """An album may mix pictures and videos."""
        if len(media) > 1 and any(item.kind == Media.Kind.GIF for item in media):
            raise InvalidInput("A GIF has to be the only media in its post.")
        if len(media) > self.max_images:
            raise InvalidInput(f"That makes {len(media)} files; an album can have {self.max_images}.")
        for short, long in (sorted((each.width, each.height)) for each in media if each.kind == Media.Kind.IMAGE):
            if long > _MAX_RATIO * short:
                raise InvalidInput(f"Telegram takes no picture over {_MAX_RATIO} times as long as it is wide. Crop it.")

    def warning(self, media: Sequence[Media]) -> str:
        return "Telegram has no alt text, so the channel gets none." if any(each.alt_text for each in media) else ""

    def needs_fitting(self, media: Media) -> bool:
        if media.kind == Media.Kind.IMAGE:
            return media.width + media.height > _MAX_SIDES or media.size > _MAX_PICTURE_BYTES
        return media.size > MAX_UPLOAD_BYTES

    def fit(self, media: Media, source: Path, workdir: Path) -> Prepared:
        if media.kind != Media.Kind.IMAGE:
            return shrink_video(source, workdir, max_bytes=MAX_UPLOAD_BYTES - MB)
        scale = min(1, 0.99 * _MAX_SIDES / (media.width + media.height or 1))
        most_pixels = int(media.width * media.height * scale**2)
        return prepare_picture(source, workdir, max_bytes=_MAX_PICTURE_BYTES, max_pixels=most_pixels)

    def post_in(self, url: str) -> int | None:
        return addresses.post_in(url, channel_id=self.connection.remote_id, name=self.public_name)

    def can_reply(self, url: str) -> bool:
        return self.post_in(url) is not None

    def is_own_post(self, url: str) -> bool:
        return self.can_reply(url)

    def profile_url(self) -> str:
        return addresses.channel_url(self.connection.remote_id, self.public_name)
