"""The pictures, GIFs and videos that X takes."""

from pathlib import Path

from publishing.media.prepared import MB, Prepared, megabytes
from publishing.media.preparing import prepare_picture
from publishing.media.videos import MAX_FPS, MIN_SIDE, convert_video
from publishing.models import Media
from tenants.errors import InvalidInput

_MAX_PICTURE_BYTES = 5 * MB
_MAX_GIF_BYTES = 15 * MB
_MAX_GIF_WIDTH, _MAX_GIF_HEIGHT = 1280, 1080
_MAX_GIF_FRAMES = 350
_MAX_GIF_PIXELS = 300_000_000  # in all its frames
_MIN_SECONDS = 0.5
_MAX_ASPECT = 3


def check(media: Media) -> None:
    """Refuse what converting could mend only by cutting something out."""
    if media.kind == Media.Kind.GIF and (excess := _excess(media)):
        raise InvalidInput(f"That GIF {excess}. Make it smaller or send it as a video.")
    if media.kind != Media.Kind.VIDEO:
        return
    if 0 < media.seconds < _MIN_SECONDS:
        raise InvalidInput(f"That video lasts {media.seconds:g} seconds, and X needs {_MIN_SECONDS}. Lengthen it.")
    if max(media.width, media.height) > _MAX_ASPECT * min(media.width, media.height):
        shapes = f"X’s shapes go from 1:{_MAX_ASPECT} to {_MAX_ASPECT}:1"
        raise InvalidInput(f"That video is {media.width}×{media.height}, and {shapes}. Crop it.")


def needs_fitting(media: Media, *, is_premium: bool) -> bool:
    if media.kind != Media.Kind.VIDEO:
        return media.kind == Media.Kind.IMAGE and media.size > _MAX_PICTURE_BYTES
    (short, long), frame = sorted((media.width, media.height)), _frame(is_premium)
    return long > frame[0] or short > frame[1] or 0 < short < MIN_SIDE or media.fps > MAX_FPS


def fit(media: Media, source: Path, workdir: Path, *, is_premium: bool) -> Prepared:
    if media.kind == Media.Kind.VIDEO:
        return convert_video(source, workdir, frame=_frame(is_premium))
    return prepare_picture(source, workdir, max_bytes=_MAX_PICTURE_BYTES)


def _frame(is_premium: bool) -> tuple[int, int]:
    return (1920, 1080) if is_premium else (1280, 720)


def _excess(gif: Media) -> str:
    if gif.size > _MAX_GIF_BYTES:
        return f"is {megabytes(gif.size)}, and X takes up to {megabytes(_MAX_GIF_BYTES)}"
    if gif.width > _MAX_GIF_WIDTH or gif.height > _MAX_GIF_HEIGHT:
        return f"is {gif.width}×{gif.height}, and X takes up to {_MAX_GIF_WIDTH}×{_MAX_GIF_HEIGHT}"
    most = min(_MAX_GIF_FRAMES, _MAX_GIF_PIXELS // (gif.width * gif.height or 1))
    return f"has {gif.frames:,} frames, and X takes up to {most} at its size" if gif.frames > most else ""
