"""Running ffprobe and ffmpeg on files that nobody has vouched for."""

import json
import shutil
import subprocess
from pathlib import Path

from publishing.media.mp4 import DAMAGED, Video
from publishing.media.turns import VIDEOS, turn_among
from tenants.errors import InvalidInput

PROBE_TIMEOUT = 8
CONVERT_TIMEOUT = 240
_GIF_PASS_TIMEOUT = 30
_MEMORY_MB = 500  # converting a phone's 4K HDR video takes 400

# Playlist formats can name other files and addresses, so only self-contained ones are opened.
_LOCAL_ONLY = ("-protocol_whitelist", "file", "-format_whitelist", "mov,matroska,avi,gif")
# Each further thread holds frames of its own.
_FRUGAL = ("-threads", "1")
# Every thread's stack counts against the cap, so they are kept small.
_CAPPED = ("/bin/sh", "-c", f'ulimit -d {_MEMORY_MB * 1024}; ulimit -s 2048; exec "$@"', "sh")
_HDR_TRANSFERS = ("smpte2084", "arib-std-b67")
_TONE_MAP = "zscale=t=linear:npl=100,format=gbrpf32le,zscale=p=bt709,tonemap=hable,zscale=t=bt709:m=bt709:r=tv"
_MAX_BITS_A_SECOND = 12_000_000
_ENCODING = (
    *("-map", "0:V:0", "-map", "0:a:0?", "-map_metadata", "-1", "-map_chapters", "-1"),
    *("-c:v", "libx264", "-preset", "veryfast", "-crf", "22", "-threads", "2"),
    *("-x264-params", "bframes=0:rc-lookahead=0:sync-lookahead=0:sliced-threads=1"),  # so that it holds few frames
    *("-c:a", "aac", "-b:a", "128k", "-ac", "2", "-ar", "48000", "-movflags", "+faststart"),
)


def is_installed() -> bool:
    return bool(shutil.which("ffprobe") and shutil.which("ffmpeg"))


def probe(source: Path) -> Video:
    """Measure a video in any format."""
    arguments = ["-select_streams", "V:0", "-show_streams", "-show_format", "-of", "json", *_input(source)]
    report = json.loads(_run("ffprobe", arguments, PROBE_TIMEOUT).decode(errors="replace"))
    if not report.get("streams"):
        raise InvalidInput("That file has no picture in it. Send a video.")
    stream = report["streams"][0]
    width = round(stream.get("width", 0) * (_ratio(stream.get("sample_aspect_ratio")) or 1))
    height = stream.get("height", 0)
    if any(round(side.get("rotation", 0)) % 180 == 90 for side in stream.get("side_data_list", [])):
        width, height = height, width
    duration = report["format"].get("duration")  # missing from recordings made in a browser
    fps = _ratio(stream.get("avg_frame_rate"))
    return Video(width, height, duration and float(duration), fps, hdr=stream.get("color_transfer") in _HDR_TRANSFERS)


def convert(
    source: Path,
    target: Path,
    *,
    size: tuple[int, int],
    fps: float,
    hdr: bool,
    max_seconds: float,
    max_rate: int = _MAX_BITS_A_SECOND,
) -> None:
    """Write an upright H.264 and AAC MP4 with no metadata. `max_rate` is the picture's, in bits a second."""
    rate = min(max_rate, _MAX_BITS_A_SECOND)
    filters = [f"fps={fps:.3f}", f"scale={size[0]}:{size[1]}", "setsar=1"]
    if hdr and b" zscale " in _run("ffmpeg", ["-filters"], PROBE_TIMEOUT):  # not every build has it
        filters.append(_TONE_MAP)
    output = ["-vf", ",".join([*filters, "format=yuv420p"]), *_ENCODING, "-t", str(max_seconds)]
    output += ["-maxrate", str(rate), "-bufsize", str(2 * rate)]
    with turn_among(VIDEOS):
        _run("ffmpeg", ["-filter_threads", "1", *_input(source), *output, f"file:{target.resolve()}"], CONVERT_TIMEOUT)


def to_gif(source: Path, target: Path, *, size: tuple[int, int], fps: float, max_frames: int) -> None:
    """Write a looping GIF. Its colours are chosen in a first pass, since one pass would hold every frame."""
    frames = f"fps={fps:.3f},trim=end_frame={max_frames},scale={size[0]}:{size[1]},setsar=1"
    palette = f"file:{target.with_suffix('.png').resolve()}"
    first = ["-filter_threads", "1", *_input(source), "-vf", f"{frames},palettegen", *_FRUGAL, "-y", palette]
    graph = ["-filter_complex_threads", "1", "-lavfi", f"[0:V:0]{frames}[frames];[frames][1:v]paletteuse=dither=bayer"]
    second = [*_input(source), *_FRUGAL, "-i", palette, *graph, *_FRUGAL, "-y", f"file:{target.resolve()}"]
    with turn_among(VIDEOS):
        _run("ffmpeg", first, _GIF_PASS_TIMEOUT)
        _run("ffmpeg", second, _GIF_PASS_TIMEOUT)


def _input(source: Path) -> list[str]:
    return [*_LOCAL_ONLY, *_FRUGAL, "-i", f"file:{source.resolve()}"]


def _run(program: str, arguments: list[str], timeout: float) -> bytes:
    command = [*_CAPPED, program, "-v", "quiet", *arguments]
    try:
        return subprocess.check_output(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise InvalidInput("That video took too long to convert. Export it as a 1080p H.264 MP4.") from None
    except subprocess.CalledProcessError:
        raise InvalidInput(DAMAGED) from None


def _ratio(text: str | None) -> float:
    """Read "30000/1001" or "4:3". Zero stands for unknown."""
    top, _, bottom = str(text).replace(":", "/").partition("/")
    return int(top) / int(bottom) if top.isdecimal() and bottom.isdecimal() and int(bottom) else 0
