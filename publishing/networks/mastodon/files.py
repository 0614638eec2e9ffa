"""Fitting pictures and videos to a server's limits."""

from pathlib import Path

from publishing.media.prepared import Prepared
from publishing.media.preparing import prepare_picture
from publishing.media.videos import MAX_FPS, shrink_video
from publishing.models import Media
from tenants.clients.mastodon.objects import Instance

# Mastodon refuses a larger GIF, and does not state this limit.
_MAX_GIF_PIXELS = 1280 * 720


def needs_fitting(media: Media, instance: Instance) -> bool:
    pixels = media.width * media.height
    if media.kind == Media.Kind.VIDEO:
        may_be_too_fast = (media.fps or MAX_FPS) > instance.video_frame_rate_limit
        return media.size > instance.video_size_limit or pixels > instance.video_matrix_limit or may_be_too_fast
    return media.size > instance.image_size_limit or pixels > _most_pixels(media, instance)


def fit(media: Media, source: Path, workdir: Path, instance: Instance) -> Prepared:
    """A GIF that is too large goes as a video, which Mastodon loops just the same."""
    if media.kind != Media.Kind.IMAGE:
        return shrink_video(
            source,
            workdir,
            max_bytes=instance.video_size_limit,
            max_pixels=instance.video_matrix_limit,
            max_fps=instance.video_frame_rate_limit,
        )
    most_pixels = _most_pixels(media, instance)
    return prepare_picture(source, workdir, max_bytes=instance.image_size_limit, max_pixels=most_pixels)


def _most_pixels(picture: Media, instance: Instance) -> int:
    return _MAX_GIF_PIXELS if picture.mime == "image/gif" else instance.image_matrix_limit
