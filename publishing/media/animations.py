"""Telegram turns a GIF into a silent MP4. This turns it back."""

from pathlib import Path
from uuid import uuid4

from publishing.media import ffmpeg
from publishing.media.prepared import MB, Prepared
from publishing.media.videos import prepare_video
from tenants.errors import InvalidInput

# Small enough for every network that takes a GIF.
_MAX_BYTES = 15 * MB
_MAX_FRAMES = 350
_MIN_FPS, _MAX_FPS = 10, 25
_LONG_SIDES = (720, 400)  # tried in turn
_MAX_SOURCE_SIDE = 4096


def prepare_animation(source: Path, workdir: Path) -> Prepared:
    """Make a GIF of it, or else a video with a note that says why."""
    if not ffmpeg.is_installed():
        why = "Telegram turned that GIF into a video, and turning it back needs ffmpeg where the bot runs."
    elif gif := _as_gif(source, workdir):
        return gif
    else:
        why = "That is too long or too large for a GIF."
    try:
        return prepare_video(source, workdir)._replace(note=f"{why} It goes as a video.")
    except InvalidInput as error:
        raise InvalidInput(f"{why} {error}") from None


def _as_gif(source: Path, workdir: Path) -> Prepared | None:
    video = ffmpeg.probe(source)
    long = max(video.width, video.height)
    if not video.seconds or video.seconds * _MIN_FPS >= _MAX_FRAMES or not 0 < long <= _MAX_SOURCE_SIDE:
        return None
    fps = min(video.fps or _MAX_FPS, _MAX_FPS, (_MAX_FRAMES - 1) / video.seconds)
    target = workdir / f"{uuid4().hex}.gif"
    for side in _LONG_SIDES:
        width, height = (max(round(each * min(1, side / long)), 1) for each in (video.width, video.height))
        ffmpeg.to_gif(source, target, size=(width, height), fps=fps, max_frames=_MAX_FRAMES)
        if (size := target.stat().st_size) <= _MAX_BYTES:
            return Prepared(target, "gif", "image/gif", size, width, height)
    return None
