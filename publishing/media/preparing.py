"""Turning any file that a user sends into one that X accepts, or saying why it cannot be done."""

import re
from pathlib import Path

from publishing.media.animations import prepare_animation
from publishing.media.prepared import Prepared
from publishing.media.videos import prepare_video
from tenants.errors import InvalidInput

__all__ = ["Prepared", "prepare"]

# HEIC and AVIF photos come in the same container as MP4 video, so pictures are looked for first.
_IMAGE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*|....ftyp(?:hei[cx]|mif1|avi[fs])",
    re.DOTALL,
)
_VIDEO = re.compile(rb"....(?:ftyp|moov|mdat|wide|free)|\x1a\x45\xdf\xa3|RIFF....AVI ", re.DOTALL)


def prepare(source: Path, workdir: Path, *, is_subscriber: bool = True, is_animation: bool = False) -> Prepared:
    """Judge `source` by its content. It is never changed: any new file is written in `workdir`.

    X takes larger videos from a subscriber. An animation is a video that was a GIF.
    """
    try:
        with source.open("rb") as file:
            head = file.read(16)
    except OSError as error:
        raise InvalidInput(f"I can't open {source.name}: {error.strerror}. Check the file's path.") from None
    if _IMAGE.match(head):
        from publishing.media.images import prepare_image  # Pillow is loaded only by processes that meet a picture

        return prepare_image(source, workdir)
    if _VIDEO.match(head):
        return (prepare_animation if is_animation else prepare_video)(source, workdir, is_subscriber=is_subscriber)
    raise InvalidInput("That file is not a picture or a video. Send a JPEG, PNG, WebP, HEIC, GIF, MP4, MOV or WebM.")
