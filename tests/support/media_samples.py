"""Small real media files, made once per test process."""

import shutil
import struct
import subprocess
import tempfile
from functools import cache
from io import BytesIO
from pathlib import Path

import pytest
from PIL import ExifTags, Image
from pillow_heif import register_heif_opener

H264 = "-c:v libx264 -preset ultrafast -pix_fmt yuv420p -c:a aac"


def encoded(image, format_name, **options):
    if format_name == "HEIF":
        register_heif_opener()
    buffer = BytesIO()
    image.save(buffer, format_name, **options)
    return buffer.getvalue()


def exif(gps=False, orientation=1):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    if gps:
        tags[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N", ExifTags.GPS.GPSLatitude: (48.0, 51.0, 30.0)}
    return tags.tobytes()


@cache
def jpeg(gps=False, size=(64, 48)):
    return encoded(Image.new("RGB", size, "teal"), "JPEG", exif=exif(gps))


@cache
def png():
    return encoded(Image.new("RGBA", (64, 48), (0, 128, 128, 128)), "PNG")


@cache
def gif():
    first, second = (Image.new("RGB", (64, 48), colour) for colour in ("teal", "gold"))
    return encoded(first, "GIF", save_all=True, append_images=[second], duration=100)


def mp4(seconds=1, padding=0):
    """A video that X accepts, grown by `padding` bytes (at least the 8 of a box header)."""
    size = max(padding, 8)
    return video(seconds=seconds) + (struct.pack(">I4s", size, b"free") + bytes(size - 8) if padding else b"")


@cache
def video(options=H264, suffix="mp4", size="160x90", seconds=1, fps=10):
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    sources = f"-f lavfi -i color=teal:size={size}:rate={fps} -f lavfi -i sine=sample_rate=8000 -t {seconds}"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"sample.{suffix}"
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *sources.split(), *options.split(), path], check=True)
        return path.read_bytes()
