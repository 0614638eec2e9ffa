"""Pictures and GIFs: small enough to keep and show, and with only what is needed for that."""

import math
import struct
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any
from uuid import uuid4

from PIL import ExifTags, Image, ImageOps
from pillow_heif import open_heif, register_heif_opener

from publishing.media.bare_pictures import bare_picture
from publishing.media.prepared import MADE_BARE, MB, Prepared, megabytes
from tenants.errors import InvalidInput
from tenants.runtime.confinement import confined

MAX_IMAGE_BYTES = 10 * MB  # the most that Telegram shows as a photo
MAX_PIXELS = 65_000_000  # a small file can unpack to gigabytes, so this is checked before decoding

_MAX_WEBP_PIXELS = 20_000_000  # its decoder holds four copies
_MAX_SOURCE_SIDE = 30_000
_MAX_GIF_FRAMES = 36_000
_HALVED_FROM_PIXELS = 30_000_000  # there is no room for a second copy of a picture this large
_STRIP_ROWS = 128
_MAX_SIDE = 8192
_SHRUNK_SIDE = 4096  # no network shows a picture larger
_READABLE = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF", "HEIF")
_ACCEPTED = ("JPEG", "PNG", "GIF", "WEBP")
_SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
_MAX_COPIED_BYTES = 32 * MB  # a larger picture is encoded afresh, and a larger GIF is refused

register_heif_opener()


class _TooHeavy(Exception):
    pass


class _Bounded(BytesIO):
    """Stops an encoder as soon as it has written too much, which saves seconds on a large photograph."""

    def __init__(self, max_bytes: int) -> None:
        super().__init__()
        self._max_bytes = max_bytes

    def write(self, data: Any) -> int:
        if self.tell() + len(data) > self._max_bytes:
            raise _TooHeavy
        return super().write(data)


def prepare_image(
    source: Path, workdir: Path, *, max_bytes: int | None = None, max_pixels: int = MAX_PIXELS
) -> Prepared:
    too_costly = InvalidInput("That picture takes too much time or memory to open. Scale it down or save it as a JPEG.")
    return confined(_prepare, source, workdir, max_bytes or MAX_IMAGE_BYTES, max_pixels, too_costly=too_costly)


def _prepare(source: Path, workdir: Path, max_bytes: int, max_pixels: int) -> Prepared:
    bare = _bare(source, workdir)
    prepared = _fitted(bare, workdir, max_bytes, max_pixels)
    return prepared if bare == source else prepared._replace(note=f"{MADE_BARE} {prepared.note}".strip())


def _bare(source: Path, workdir: Path) -> Path:
    """Other formats lose their hidden data as they are converted."""
    data = source.read_bytes() if source.stat().st_size <= _MAX_COPIED_BYTES else b""
    if (bare := bare_picture(data)) is None or bare == data:
        return source
    (path := workdir / uuid4().hex).write_bytes(bare)
    return path


def _fitted(source: Path, workdir: Path, max_bytes: int, max_pixels: int) -> Prepared:
    try:
        _check_webp(source)
        with Image.open(source, formats=_READABLE) as image:
            _check_size(image)
            if image.format == "GIF" and getattr(image, "is_animated", False):
                return _animated_gif(source, image)
            most_pixels = min(max_pixels, _HALVED_FROM_PIXELS)
            is_heavy = source.stat().st_size > max_bytes or image.width * image.height > most_pixels
            changes = _changes_needed(image, is_heavy=is_heavy)
            if not changes:
                return _untouched(source, image)
            pixels = _decoded(source, image)
            if (scale := math.sqrt(max_pixels / (pixels.width * pixels.height))) < 1:
                pixels.thumbnail((max(1, int(pixels.width * scale)), max(1, int(pixels.height * scale))))
            data, format_name, (width, height) = _rewritten(pixels, image.format, max_bytes)
    except Image.DecompressionBombError:
        raise _too_many_pixels("hundreds of megapixels") from None
    except (OSError, SyntaxError, ValueError, EOFError, IndexError, RuntimeError, struct.error) as error:  # they vary
        if "memory" in str(error).lower():
            raise MemoryError from None
        raise InvalidInput("That picture is damaged or incomplete. Save it again and resend it.") from None
    path = workdir / f"{uuid4().hex}.{format_name.lower()}"
    path.write_bytes(data)
    return Prepared(path, "image", Image.MIME[format_name], len(data), width, height, note=" ".join(changes))


def _check_webp(source: Path) -> None:
    """Read a WebP's size from its header, since merely opening one sets aside memory for its pixels."""
    with source.open("rb") as file:
        head = file.read(30)
    match head[8:16]:
        case b"WEBPVP8X":
            width, height = (int.from_bytes(head[at : at + 3], "little") + 1 for at in (24, 27))
        case b"WEBPVP8L":
            width, height = ((int.from_bytes(head[21:25], "little") >> shift & 0x3FFF) + 1 for shift in (0, 14))
        case b"WEBPVP8 ":
            width, height = (side & 0x3FFF for side in struct.unpack_from("<HH", head, 26))
        case _:
            return
    if width * height > _MAX_WEBP_PIXELS:
        raise InvalidInput(
            f"That picture is {width}×{height} pixels, and the limit for WebP is {_MAX_WEBP_PIXELS // 10**6} "
            "megapixels. Scale it down or save it as a JPEG."
        )


def _check_size(image: Image.Image) -> None:
    size = f"{image.width}×{image.height} pixels"
    if image.width * image.height > MAX_PIXELS:
        raise _too_many_pixels(size)
    if max(image.size) > _MAX_SOURCE_SIDE:
        raise InvalidInput(f"That picture is {size}, and the limit is {_MAX_SOURCE_SIDE:,} a side. Crop it.")


def _too_many_pixels(size: str) -> InvalidInput:
    return InvalidInput(f"That picture is {size}, and the limit is {MAX_PIXELS // 10**6} megapixels. Scale it down.")


def _animated_gif(source: Path, image: Image.Image) -> Prepared:
    if (size := source.stat().st_size) > _MAX_COPIED_BYTES:
        limit = megabytes(_MAX_COPIED_BYTES)
        raise InvalidInput(
            f"That GIF is {megabytes(size)}, and the limit is {limit}. Shorten it or send it as a video."
        )
    if (frames := getattr(image, "n_frames", 1)) > _MAX_GIF_FRAMES:
        raise InvalidInput(f"That GIF has {frames:,} frames, and the limit is {_MAX_GIF_FRAMES:,}. Shorten it.")
    return Prepared(source, "gif", "image/gif", size, image.width, image.height, frames=frames)


def _changes_needed(image: Image.Image, *, is_heavy: bool) -> list[str]:
    changes = []
    if is_heavy or max(image.size) > _MAX_SIDE:
        changes.append("The picture was shrunk.")
    if image.format not in _ACCEPTED or image.mode == "CMYK":
        changes.append("The picture was converted to a format that networks take.")
    elif getattr(image, "is_animated", False):
        changes.append("Only the first frame was kept. Send a GIF or a video for it to move.")
    return changes


def _untouched(source: Path, image: Image.Image) -> Prepared:
    sideways = image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
    width, height = image.size[::-1] if sideways else image.size
    image.draft(None, (1, 1))  # decoding proves that the file is whole, and a JPEG can do so at an eighth of the size
    image.load()
    return Prepared(source, "image", Image.MIME[image.format or ""], source.stat().st_size, width, height)


def _decoded(source: Path, image: Image.Image) -> Image.Image:
    """The picture in RGB or RGBA, with its metadata. A very large one is halved on the way."""
    if image.format == "JPEG" and image.width * image.height >= _HALVED_FROM_PIXELS:
        image.draft(None, (image.width // 2, image.height // 2))
    width, height = image.size
    if width * height < _HALVED_FROM_PIXELS:
        result = _in_rgb(image)
    elif image.format == "HEIF":
        # Read through Pillow, the decoder's pixels would be copied whole.
        heif = open_heif(source)
        pixels = memoryview(heif.data)

        def rows(top: int, bottom: int) -> Image.Image:
            strip = pixels[top * heif.stride : bottom * heif.stride]
            return Image.frombytes(heif.mode, (heif.size[0], bottom - top), strip, "raw", heif.mode, heif.stride)

        result = _halved(heif.size, rows)
    else:
        image.load()  # a TIFF is turned upright as it loads
        result = _halved(image.size, lambda top, bottom: image.crop((0, top, image.width, bottom)))
    result.info = dict(image.info)
    if image.mode not in ("RGB", "RGBA", "P"):
        result.info.pop("icc_profile", None)
    return result


def _halved(size: tuple[int, int], rows: Callable[[int, int], Image.Image]) -> Image.Image:
    width, height = size
    result = Image.new(_in_rgb(rows(0, 1)).mode, ((width + 1) // 2, (height + 1) // 2))
    for top in range(0, height, _STRIP_ROWS):
        result.paste(_in_rgb(rows(top, min(top + _STRIP_ROWS, height))).reduce(2), (0, top // 2))
    return result


def _in_rgb(image: Image.Image) -> Image.Image:
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode.startswith("I;16"):  # converting would clip 16-bit grey to white
        image = image.point(lambda level: level / 256)
    return image if image.mode == mode else image.convert(mode)


def _rewritten(image: Image.Image, source_format: str | None, max_bytes: int) -> tuple[bytes, str, tuple[int, int]]:
    """Encode the pixels alone, upright and small enough. Return the bytes, their format and the dimensions."""
    lossless = source_format in ("PNG", "GIF", "BMP")
    profile = image.info.get("icc_profile")
    transparent = image.mode == "RGBA"
    image.thumbnail((_SHRUNK_SIDE, _SHRUNK_SIDE), reducing_gap=1)
    ImageOps.exif_transpose(image, in_place=True)
    image.info.clear()

    lossy_format = "WEBP" if transparent else "JPEG"
    format_name = "PNG" if lossless else lossy_format
    while True:
        encoded = _Bounded(max_bytes)
        with suppress(_TooHeavy):
            image.save(encoded, format_name, quality=90, method=0, icc_profile=profile)  # WebP's quickest method
            return encoded.getvalue(), format_name, image.size
        if format_name == lossy_format:
            side = max(image.size) * 3 // 4
            image.thumbnail((side, side))
        if profile and len(profile) > MB:  # no amount of shrinking would make room for it
            profile = None
        format_name = lossy_format
