"""Videos: left as they were encoded if they are plain MP4s, and converted if they are not."""

import math
from pathlib import Path
from uuid import uuid4

from publishing.media import ffmpeg
from publishing.media.bare_videos import bare_video
from publishing.media.mp4 import DAMAGED, Video, read_mp4
from publishing.media.prepared import MADE_BARE, MB, Prepared, megabytes
from tenants.errors import InvalidInput

MAX_VIDEO_BYTES = 512 * MB
MIN_SECONDS = 0.5
MAX_SECONDS = 600
MAX_FPS = 60
MAX_ASPECT = 3
MIN_SIDE = 32
LONG_SIDE, SHORT_SIDE = 1920, 1080

_Frame = tuple[int, int]  # the long side and the short
_MAX_SOURCE_SIDE = 4096  # a few frames of anything larger fill the memory
_USUAL_FPS = 30


def prepare_video(source: Path, workdir: Path, *, frame: _Frame = (LONG_SIDE, SHORT_SIDE)) -> Prepared:
    video = read_mp4(source)
    if video and video.standard:
        _check_length_and_shape(video)
        if _can_go_as_it_is(video, frame) and source.stat().st_size <= MAX_VIDEO_BYTES:
            bare = bare_video(source, workdir)
            return _prepared(bare, video, "" if bare == source else MADE_BARE)
    if not ffmpeg.is_installed():
        raise InvalidInput(
            f"{_why_convert(source, video, frame)} Export it as a {frame[1]}p H.264 MP4, "
            "or install ffmpeg where the bot runs so that it can convert videos."
        )

    target = workdir / f"{uuid4().hex}.mp4"
    try:
        return _prepared(target, _convert(source, target, frame), "The video was converted to an H.264 MP4.")
    except InvalidInput:
        target.unlink(missing_ok=True)
        raise


def shrink_video(
    source: Path, workdir: Path, *, max_bytes: int, max_pixels: int = LONG_SIDE * SHORT_SIDE, max_fps: int = MAX_FPS
) -> Prepared:
    """Make an MP4 of at most this size from a stored video or GIF."""
    if not ffmpeg.is_installed():
        raise InvalidInput(
            f"That has to be an MP4 of up to {megabytes(max_bytes)} there. "
            "Send one, or install ffmpeg where the bot runs so that it can convert videos."
        )
    video, target = ffmpeg.probe(source), workdir / f"{uuid4().hex}.mp4"
    seconds = video.seconds or MAX_SECONDS
    # The rest is for the sound, and for the encoder's buffer of two seconds.
    rate = int(max_bytes * 8 * 0.85 / (seconds + 2))
    scale = min(1, math.sqrt(max_pixels / (LONG_SIDE * SHORT_SIDE)))
    frame = int(LONG_SIDE * scale) // 2 * 2, int(SHORT_SIDE * scale) // 2 * 2
    size = _fitted_size(video, frame, max_aspect=math.inf)
    fps = min(video.fps or _USUAL_FPS, MAX_FPS, max_fps)
    ffmpeg.convert(source, target, size=size, fps=fps, hdr=video.hdr, max_seconds=seconds + 1, max_rate=rate)
    if (converted := read_mp4(target)) is None or target.stat().st_size > max_bytes:
        raise InvalidInput(f"That video could not be brought under {megabytes(max_bytes)}. Shorten it.")
    return _prepared(target, converted)


def _convert(source: Path, target: Path, frame: _Frame) -> Video:
    video = ffmpeg.probe(source)
    _check_length_and_shape(video)
    fps = min(video.fps or _USUAL_FPS, MAX_FPS)
    # A file may hide or understate its length. Stopping just past the limit bounds the work, yet cuts nothing silently.
    cutoff = MAX_SECONDS + 1
    ffmpeg.convert(source, target, size=_fitted_size(video, frame), fps=fps, hdr=video.hdr, max_seconds=cutoff)
    converted = read_mp4(target)
    if converted is None:
        raise InvalidInput(DAMAGED)
    _check_length_and_shape(converted)
    return converted


def _check_length_and_shape(video: Video) -> None:
    """Refuse what converting could mend only by cutting something out."""
    if video.seconds is not None and not MIN_SECONDS <= video.seconds <= MAX_SECONDS:
        if video.seconds < MIN_SECONDS:
            raise InvalidInput(f"That video lasts {video.seconds:g} seconds, and needs {MIN_SECONDS}. Lengthen it.")
        seconds = math.ceil(video.seconds * 10) / 10
        raise InvalidInput(f"That video lasts {seconds:g} seconds, and the limit is {MAX_SECONDS}. Trim it.")
    short, long = sorted((video.width, video.height))
    if not short:
        raise InvalidInput(DAMAGED)
    shape = f"That video is {video.width}×{video.height}"
    if long > short * MAX_ASPECT:
        raise InvalidInput(f"{shape}, and the shapes go from 1:{MAX_ASPECT} to {MAX_ASPECT}:1. Crop it.")
    if long > _MAX_SOURCE_SIDE:
        raise InvalidInput(f"{shape}, and the limit is {_MAX_SOURCE_SIDE} pixels a side. Export it at 1080p.")


def _can_go_as_it_is(video: Video, frame: _Frame) -> bool:
    short, long = sorted((video.width, video.height))
    return MIN_SIDE <= short <= frame[1] and long <= frame[0] and round(video.fps, 1) <= MAX_FPS


def _why_convert(source: Path, video: Video | None, frame: _Frame) -> str:
    size = source.stat().st_size
    if size > MAX_VIDEO_BYTES:
        return f"That video is {megabytes(size)}, and the limit is {megabytes(MAX_VIDEO_BYTES)}."
    if video and video.standard:
        return (
            f"That video is {video.width}×{video.height} at {video.fps:.0f} fps, "
            f"and the limits are {MIN_SIDE}×{MIN_SIDE} to {frame[0]}×{frame[1]}, at up to {MAX_FPS}."
        )
    return "That video is not in a format that networks take."


def _fitted_size(video: Video, frame: _Frame, max_aspect: float = MAX_ASPECT) -> tuple[int, int]:
    """The nearest size within the frame, in the even numbers that H.264 needs."""
    short, long = sorted((video.width, video.height))
    scale = max(min(1, frame[0] / long, frame[1] / short), MIN_SIDE / short)
    short, long = (2 * round(side * scale / 2) for side in (short, long))
    long = int(min(long, short * max_aspect))
    return (long, short) if video.width >= video.height else (short, long)


def _prepared(path: Path, video: Video, note: str = "") -> Prepared:
    return Prepared(path, "video", "video/mp4", path.stat().st_size, video.width, video.height, video.seconds, note)
