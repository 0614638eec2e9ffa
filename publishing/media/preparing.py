"""Turning any file that a user sends into one that can be stored. `fitting` then sees to each account's limits."""

from pathlib import Path

import filetype

from publishing.media.animations import prepare_animation
from publishing.media.prepared import Prepared
from publishing.media.turns import PICTURES, turn_among
from publishing.media.videos import prepare_video
from tenants.errors import InvalidInput

_PICTURES = ("jpg", "png", "apng", "gif", "webp", "bmp", "tif", "cr2", "heic", "avif")
_VIDEOS = ("mp4", "m4v", "mov", "3gp", "mkv", "webm", "avi")
# MP4's container has brands that filetype does not know, such as a Canon's photos and a Sony's videos.
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
_PICTURE_BRANDS = (b"heix", b"mif1", b"avis")


def prepare(source: Path, workdir: Path, *, is_animation: bool = False) -> Prepared:
    """Judge `source` by its content. It is never changed: any new file is written in `workdir`.

    An animation is a video that was a GIF.
    """
    try:
        with source.open("rb") as file:
            head = file.read(8192)
    except OSError as error:
        raise InvalidInput(f"I can't open {source.name}: {error.strerror}. Check the file's path.") from None
    kind = filetype.guess_extension(head)
    if kind in _PICTURES or head[8:12] in _PICTURE_BRANDS:
        return prepare_picture(source, workdir)
    if kind in _VIDEOS or head[4:8] in _FIRST_BOXES:
        return (prepare_animation if is_animation else prepare_video)(source, workdir)
    raise InvalidInput("That file is not a picture or a video. Send a JPEG, PNG, WebP, HEIC, GIF, MP4, MOV or WebM.")


def prepare_picture(source: Path, workdir: Path, **limits: int) -> Prepared:
    from publishing.media.images import prepare_image  # Pillow is loaded only by processes that meet a picture

    with turn_among(PICTURES):
        return prepare_image(source, workdir, **limits)
