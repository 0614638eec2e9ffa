"""Pictures and GIFs: within X's limits, and without the place where they were taken."""

import re
import struct
from io import BytesIO
from pathlib import Path
from uuid import uuid4

from PIL import ExifTags, Image, ImageOps
from pillow_heif import register_heif_opener

from publishing.media.prepared import MB, Prepared, megabytes
from tenants.errors import InvalidInput

MAX_IMAGE_BYTES = 5 * MB
MAX_GIF_BYTES = 15 * MB
MAX_PIXELS = 65_000_000  # a small file can unpack to gigabytes, so this is checked before decoding

_MAX_SIDE = 8192
_SHRUNK_SIDE = 4096  # the largest size at which X shows a picture
_READABLE = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF", "HEIF")
_ACCEPTED = ("JPEG", "PNG", "GIF", "WEBP")
_SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
# A motion photo has a video appended, with a location of its own.
_XMP_LOCATION = re.compile(rb"GPS|Location|:City|MotionPhoto|MicroVideo")

register_heif_opener()


def prepare_image(source: Path, workdir: Path) -> Prepared:
    try:
        with Image.open(source, formats=_READABLE) as image:
            if image.width * image.height > MAX_PIXELS:
                raise _too_many_pixels(f"{image.width}×{image.height} pixels")
            if image.format == "GIF" and getattr(image, "is_animated", False):
                return _animated_gif(source, image)
            changes = _changes_needed(image, source.stat().st_size)
            if not changes:
                return _untouched(source, image)
            data, format_name, (width, height) = _rewritten(image)
    except Image.DecompressionBombError:
        raise _too_many_pixels("hundreds of megapixels") from None
    except (OSError, SyntaxError, ValueError, EOFError, IndexError, RuntimeError, struct.error):  # as decoders vary
        raise InvalidInput("That picture is damaged or incomplete. Save it again and resend it.") from None
    path = workdir / f"{uuid4().hex}.{format_name.lower()}"
    path.write_bytes(data)
    return Prepared(path, "image", Image.MIME[format_name], len(data), width, height, note=" ".join(changes))


def _too_many_pixels(size: str) -> InvalidInput:
    return InvalidInput(f"That picture is {size}, and the limit is {MAX_PIXELS // 10**6} megapixels. Scale it down.")


def _animated_gif(source: Path, image: Image.Image) -> Prepared:
    size = source.stat().st_size
    if size > MAX_GIF_BYTES:
        raise InvalidInput(
            f"That GIF is {megabytes(size)}, and X takes up to {megabytes(MAX_GIF_BYTES)}. "
            "Shorten it or send it as a video."
        )
    return Prepared(source, "gif", "image/gif", size, image.width, image.height)


def _changes_needed(image: Image.Image, size: int) -> list[str]:
    changes = []
    if _has_location(image):
        changes.append("Location data was removed.")
    if size > MAX_IMAGE_BYTES or max(image.size) > _MAX_SIDE:
        changes.append("The picture was shrunk to fit X's limits.")
    if image.format not in _ACCEPTED or image.mode == "CMYK":
        changes.append("The picture was converted to a format that X takes.")
    elif getattr(image, "is_animated", False):
        changes.append("Only the first frame was kept: X animates GIFs and videos only.")
    return changes


def _has_location(image: Image.Image) -> bool:
    if image.format == "PNG":
        image.load()  # its metadata may follow the pixels
    xmp = image.info.get("xmp") or b""
    return ExifTags.IFD.GPSInfo in image.getexif() or bool(_XMP_LOCATION.search(xmp))


def _untouched(source: Path, image: Image.Image) -> Prepared:
    sideways = image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
    width, height = image.size[::-1] if sideways else image.size
    image.draft(None, (1, 1))  # decoding proves that the file is whole, and a JPEG can do so at an eighth of the size
    image.load()
    return Prepared(source, "image", Image.MIME[image.format or ""], source.stat().st_size, width, height)


def _rewritten(image: Image.Image) -> tuple[bytes, str, tuple[int, int]]:
    """Encode the pixels alone, upright and small enough. Return the bytes, their format and the dimensions."""
    lossless = image.format in ("PNG", "GIF", "BMP")
    profile = image.info.get("icc_profile") if image.mode in ("RGB", "RGBA", "P") else None
    transparent = image.has_transparency_data
    if image.mode.startswith("I;16"):  # converting would clip 16-bit grey to white
        image = image.point(lambda level: level / 256)
    if image.mode not in ("RGB", "RGBA") or transparent != (image.mode == "RGBA"):
        image = image.convert("RGBA" if transparent else "RGB")
    image.thumbnail((_SHRUNK_SIDE, _SHRUNK_SIDE), reducing_gap=1)
    ImageOps.exif_transpose(image, in_place=True)
    image.info.clear()

    lossy_format = "WEBP" if transparent else "JPEG"
    format_name = "PNG" if lossless else lossy_format
    while True:
        encoded = BytesIO()
        image.save(encoded, format_name, quality=90, icc_profile=profile)
        if encoded.tell() <= MAX_IMAGE_BYTES:
            return encoded.getvalue(), format_name, image.size
        if format_name == lossy_format:
            side = max(image.size) * 3 // 4
            image.thumbnail((side, side))
        if profile and len(profile) > MB:  # no amount of shrinking would make room for it
            profile = None
        format_name = lossy_format
