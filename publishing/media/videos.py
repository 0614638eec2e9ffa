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
# The rest are for a video that has to be converted.
MAX_SECONDS = 600
MAX_FPS = 60
MIN_SIDE = 32
LONG_SIDE, SHORT_SIDE = 1920, 1080

_Frame = tuple[int, int]  # the long side and the short
_MAX_SOURCE_SIDE = 4096  # a few frames of anything larger fill the memory
_USUAL_FPS = 30


def prepare_video(source: Path, workdir: Path) -> Prepared:
    video = read_mp4(source)
    if not (video and video.standard) or source.stat().st_size > MAX_VIDEO_BYTES:
        return convert_video(source, workdir)
    _check_frame(video)
    bare = bare_video(source, workdir)
    return _prepared(bare, video, "" if bare == source else MADE_BARE)


def convert_video(source: Path, workdir: Path, *, frame: _Frame = (LONG_SIDE, SHORT_SIDE)) -> Prepared:
    if not ffmpeg.is_installed():
        raise InvalidInput(
            f"{_why_convert(source, frame)} Export it as a {frame[1]}p H.264 MP4, "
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
    _check_frame(video)
    _check_length(video)
    seconds = video.seconds or MAX_SECONDS
    # The rest is for the sound, and for the encoder's buffer of two seconds.
    rate = int(max_bytes * 8 * 0.85 / (seconds + 2))
    scale = min(1, math.sqrt(max_pixels / (LONG_SIDE * SHORT_SIDE)))
    frame = int(LONG_SIDE * scale) // 2 * 2, int(SHORT_SIDE * scale) // 2 * 2
    size = _fitted_size(video, frame)
    fps = min(video.fps or _USUAL_FPS, MAX_FPS, max_fps)
    ffmpeg.convert(source, target, size=size, fps=fps, hdr=video.hdr, max_seconds=seconds + 1, max_rate=rate)
    if (converted := read_mp4(target)) is None or target.stat().st_size > max_bytes:
        raise InvalidInput(f"That video could not be brought under {megabytes(max_bytes)}. Shorten it.")
    return _prepared(target, converted)


def _convert(source: Path, target: Path, frame: _Frame) -> Video:
    video = ffmpeg.probe(source)
    _check_frame(video)
    _check_length(video)
    fps = min(video.fps or _USUAL_FPS, MAX_FPS)
    # A file may hide or understate its length. Stopping just past the limit bounds the work, yet cuts nothing silently.
    cutoff = MAX_SECONDS + 1
    ffmpeg.convert(source, target, size=_fitted_size(video, frame), fps=fps, hdr=video.hdr, max_seconds=cutoff)
    converted = read_mp4(target)
    if converted is None:
        raise InvalidInput(DAMAGED)
    _check_length(converted)
    return converted


def _check_length(video: Video) -> None:
    if video.seconds and video.seconds > MAX_SECONDS:
        seconds = math.ceil(video.seconds * 10) / 10
        raise InvalidInput(f"That video lasts {seconds:g} seconds, and I can convert up to {MAX_SECONDS}. Trim it.")


def _check_frame(video: Video) -> None:
    if not (video.width and video.height):
        raise InvalidInput(DAMAGED)
    if max(video.width, video.height) > _MAX_SOURCE_SIDE:
        shape = f"That video is {video.width}×{video.height}"
        raise InvalidInput(f"{shape}, and the limit is {_MAX_SOURCE_SIDE} pixels a side. Export it at 1080p.")


def _why_convert(source: Path, frame: _Frame) -> str:
    size, video = source.stat().st_size, read_mp4(source)
    if size > MAX_VIDEO_BYTES:
        return f"That video is {megabytes(size)}, and the limit is {megabytes(MAX_VIDEO_BYTES)}."
    if video and video.standard:
        return (
            f"That video is {video.width}×{video.height} at {video.fps:.0f} fps, "
            f"and the limits are {MIN_SIDE}×{MIN_SIDE} to {frame[0]}×{frame[1]}, at up to {MAX_FPS}."
        )
    return "That video is not in a format that networks take."


def _fitted_size(video: Video, frame: _Frame) -> tuple[int, int]:
    """The nearest size within the frame, in the even numbers that H.264 needs."""
    short, long = sorted((video.width, video.height))
    scale, ratio = min(frame[0] / long, frame[1] / short, max(1, MIN_SIDE / short)), math.ceil(long / short)
    short, long = (max(2, 2 * round(side * scale / 2)) for side in (short, long))
    # Rounding must not take a shape such as 3:1 past a network's limit.
    long = min(long, short * ratio)
    return (long, short) if video.width >= video.height else (short, long)


def _prepared(path: Path, video: Video, note: str = "") -> Prepared:
    size, frames = path.stat().st_size, int(video.fps * (video.seconds or 0))
    return Prepared(path, "video", "video/mp4", size, video.width, video.height, video.seconds, note, frames)
