"""Copying an MP4 with only what is needed to play it, with no ffmpeg and no loss.

The copy starts as zeros, and what is listed here is written into it at its old place, so every offset in the file stays
true. Any other box becomes empty space: tags, dates, a camera's own data, and tracks of GPS readings or subtitles.
"""

import filecmp
import re
import struct
from collections.abc import Iterator
from io import SEEK_END
from itertools import islice, repeat
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from publishing.media.mp4 import DAMAGED, Box
from tenants.errors import InvalidInput
from tenants.runtime.confinement import confined

# The children that are kept, by their parent. A box that is no parent here is copied whole.
_KEPT = {
    b"": b"ftyp moov mdat".split(),
    b"moov": b"mvhd trak".split(),
    b"trak": b"tkhd edts mdia".split(),
    b"edts": [b"elst"],
    b"mdia": b"mdhd hdlr minf".split(),
    b"minf": b"vmhd smhd dinf stbl".split(),
    b"stbl": b"stsd stts ctts cslg stsc stsz stco co64 stss stps sdtp sgpd sbgp".split(),
    b"stsd": b"avc1 mp4a".split(),
    b"avc1": b"avcC pasp clap colr fiel mdcv clli btrt".split(),
    b"mp4a": b"esds chan btrt".split(),
}
_DATED = (b"mvhd", b"tkhd", b"mdhd")
# What ffmpeg writes into every file says nothing of its user. Leaving it spares most plain files a change.
_FFMPEG_TAG = re.compile(rb"....meta\0{7}!hdlr\0{8}mdirappl\0{9}....ilst....\xa9too....data.{8}Lavf[\d.]+", re.DOTALL)
_FFMPEG_NAME = re.compile(rb"(VideoHandler|SoundHandler|.Lavc[\d.]* libx264)\0*", re.DOTALL)
_NAMES = {b"hdlr": slice(24, None), b"avc1": slice(42, 74)}  # of the program or the camera

_SEI, _LAST_STANDARD_UNIT = 6, 23
_FILLER, _USER_DATA = 3, 5
_X264 = bytes.fromhex("dc45e9bde6d948b7962cd820d923eeef")  # its version, which decoders go by


def bare_video(source: Path, workdir: Path) -> Path:
    """Return a copy of an H.264 MP4 in `workdir`, or the source itself if it has nothing to leave out."""
    target = workdir / f"{uuid4().hex}.mp4"
    confined(_write, source, target, too_costly=InvalidInput(DAMAGED))
    if filecmp.cmp(source, target, shallow=False):
        target.unlink()
        return source
    return target


def _write(source: Path, target: Path) -> None:
    with source.open("rb") as file, target.open("wb") as copy:
        root = Box(file, b"", 0, file.seek(0, SEEK_END))
        try:
            for track in filter(_is_shown, root.find(b"moov").every(b"trak")):
                _copy_samples(track.find(b"mdia/minf/stbl"), copy, file_size=root.end)
            copy.truncate(_copy_children(root, copy))
        except (IndexError, ValueError, struct.error):
            raise InvalidInput(DAMAGED) from None


def _is_shown(track: Box) -> bool:
    return track.find(b"mdia/hdlr").read()[8:12] in (b"vide", b"soun")


def _copy_children(parent: Box, copy: BinaryIO) -> int:
    """Returns where the last of them ends."""
    position = parent.children_start
    for box in parent.children():
        is_listed = box.kind in _KEPT[parent.kind] and (box.kind != b"trak" or _is_shown(box))
        is_kept = is_listed or (box.kind == b"udta" and _FFMPEG_TAG.fullmatch(box.read()))
        header = bytearray(_read(box.file, position, box.start))
        header[4:8] = box.kind if is_kept else b"free"
        copy.seek(position)
        copy.write(header)
        if is_kept and box.kind != b"mdat":
            copy.write(_own_fields(box))
            if box.kind in _KEPT:
                _copy_children(box, copy)
        position = box.end
    return position


def _own_fields(box: Box) -> bytearray:
    fields = bytearray(_read(box.file, box.start, box.children_start if box.kind in _KEPT else box.end))
    if box.kind in _DATED:
        size = 16 if fields[0] else 8
        fields[4 : 4 + size] = bytes(size)
    if (name := _NAMES.get(box.kind)) and not _FFMPEG_NAME.fullmatch(fields[name]):
        fields[name] = bytes(len(fields[name]))
    return fields


def _copy_samples(table: Box, copy: BinaryIO, *, file_size: int) -> None:
    codecs = table.find(b"stsd").every(b"avc1")
    length_size = (codecs[0].find(b"avcC").read()[4] & 3) + 1 if codecs else 0
    for start, end in _samples(table):
        if end > file_size:
            raise ValueError("cut short")
        sample = _read(table.file, start, end)
        copy.seek(start)
        copy.write(b"".join(_bare_units(sample, length_size)) if codecs else sample)


def _samples(table: Box) -> Iterator[tuple[int, int]]:
    """Where each frame of a track starts and ends. They lie in chunks, and runs of chunks hold equally many."""

    def rows(kind: bytes, shape: str, skip: int = 4) -> Iterator[tuple[int, ...]]:
        box = table.find(kind)
        content = _read(box.file, box.start + skip, box.end)
        return struct.iter_unpack(shape, content[4 : 4 + int.from_bytes(content[:4]) * struct.calcsize(shape)])

    same_size, count = struct.unpack_from(">4xII", table.find(b"stsz").read())
    sizes = repeat((same_size,), count) if same_size else rows(b"stsz", ">I", skip=8)
    chunks = rows(b"co64", ">Q") if table.every(b"co64") else rows(b"stco", ">I")
    runs, in_chunk = {first: samples for first, samples, _ in rows(b"stsc", ">III")}, 0
    for number, (start,) in enumerate(chunks, start=1):
        in_chunk = runs.get(number, in_chunk)
        for (size,) in islice(sizes, in_chunk):
            yield start, start + size
            start += size


def _bare_units(frame: bytes, length_size: int) -> Iterator[bytes]:
    """Camcorders, drones and dashcams write their position into the frames too, in units that players skip."""
    start = 0
    while start < len(frame):
        length = frame[start : start + length_size]
        start += length_size + int.from_bytes(length)
        unit = frame[start - int.from_bytes(length) : start]
        yield length + (_filler(len(unit)) if len(unit) > 5 and _is_private(unit) else unit)


def _is_private(unit: bytes) -> bool:
    if (kind := unit[0] & 0x1F) != _SEI:
        return not 0 < kind <= _LAST_STANDARD_UNIT
    messages, position = unit.replace(b"\0\0\3", b"\0\0"), 1

    def number() -> int:
        nonlocal position
        start = position
        while messages[position] == 0xFF:
            position += 1
        position += 1
        return sum(messages[start:position])

    try:
        while position < len(messages) - 1:
            payload, size = number(), number()
            if payload == _USER_DATA and not messages.startswith(_X264, position):
                return True
            position += size
    except IndexError:
        return True
    return False


def _filler(size: int) -> bytes:
    """A unit of this size that says nothing. A message's length takes one more byte for every 255."""
    longs, rest = divmod(size - 4, 256)
    empty, rest = (bytes([_FILLER, 0]), 253) if rest == 255 else (b"", rest)
    message = bytes([_FILLER]) + b"\xff" * longs + bytes([rest]) + b"\xff" * (255 * longs + rest)
    return bytes([_SEI]) + empty + message + b"\x80"


def _read(file: BinaryIO, start: int, end: int) -> bytes:
    file.seek(start)
    return file.read(max(0, end - start))
