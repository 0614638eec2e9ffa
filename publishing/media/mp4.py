"""Reading an MP4's own description of itself, so that a video X accepts needs no ffmpeg.

MediaInfo would not do: it takes data that a camera appends for a cut-off file, and misses a flipped picture.
"""

import struct
from collections.abc import Iterator
from io import SEEK_END
from pathlib import Path
from typing import BinaryIO, NamedTuple

from tenants.errors import InvalidInput

DAMAGED = "That video is damaged or incomplete. Export it again and resend it."

_MAX_SIBLINGS = 10_000
_MAX_TRACKS = 32
_MAX_READ = 4096  # every field that matters is near the start of its box
_EIGHT_BIT_420_PROFILES = (66, 77, 88, 100)  # Baseline, Main, Extended and High
_UPRIGHT = (0x10000, 0, 0, 0, 0x10000)
_MPEG4_AUDIO = 0x40
_AAC_LC = 2
# Bytes of fixed fields between a box's header and its children.
_CHILDREN_AT = {b"stsd": 8, b"avc1": 78, b"mp4a": 28}


class Video(NamedTuple):
    width: int  # as shown, after any rotation
    height: int
    seconds: float | None
    fps: float
    standard: bool = False  # an upright MP4 of 8-bit 4:2:0 H.264 with square pixels, and AAC-LC sound if any
    hdr: bool = False


class Box(NamedTuple):
    file: BinaryIO
    kind: bytes
    start: int  # of the content, after the header
    end: int

    @property
    def children_start(self) -> int:
        return self.start + _CHILDREN_AT.get(self.kind, 0)

    def children(self) -> Iterator["Box"]:
        position = self.children_start
        for _ in range(_MAX_SIBLINGS):
            if position + 8 > self.end:
                return
            self.file.seek(position)
            size, kind = struct.unpack(">I4s", self.file.read(8))
            if size == 1:
                size = int.from_bytes(self.file.read(8))
            end = position + size if size else self.end
            if not self.file.tell() <= end <= self.end:
                if kind in (b"moov", b"mdat"):
                    raise InvalidInput(DAMAGED)
                return  # some cameras append data of their own
            yield Box(self.file, kind, self.file.tell(), end)
            position = end

    def every(self, kind: bytes) -> list["Box"]:
        return [child for child in self.children() if child.kind == kind]

    def find(self, path: bytes) -> "Box":
        box = self
        for kind in path.split(b"/"):
            box = box.every(kind)[0]
        return box

    def read(self) -> bytes:
        self.file.seek(self.start)
        return self.file.read(min(self.end - self.start, _MAX_READ))


def read_mp4(path: Path) -> Video | None:
    """Describe an H.264 MP4, or return None for anything else. A file that was cut short raises InvalidInput."""
    with path.open("rb") as file:
        try:
            return _describe(Box(file, b"", 0, file.seek(0, SEEK_END)))
        except (IndexError, ValueError, ZeroDivisionError, struct.error):
            return None


def _describe(root: Box) -> Video | None:
    quicktime = root.find(b"ftyp").read().startswith(b"qt")
    movie = root.find(b"moov")
    if movie.every(b"mvex") or not root.every(b"mdat"):  # a fragmented file's header does not give its length
        return None
    if len(movie.every(b"trak")) > _MAX_TRACKS:
        raise InvalidInput(DAMAGED)
    tracks = [(track.find(b"mdia/hdlr").read()[8:12], track) for track in movie.every(b"trak")]
    (picture,) = (track for kind, track in tracks if kind == b"vide")
    sounds = [track for kind, track in tracks if kind == b"soun"]

    samples = picture.find(b"mdia/minf/stbl")
    codec = samples.find(b"stsd/avc1")
    width, height = struct.unpack_from(">HH", codec.read(), 24)
    (frames,) = struct.unpack_from(">I", samples.find(b"stsz").read(), 8)
    standard = (
        not quicktime
        and codec.find(b"avcC").read()[1] in _EIGHT_BIT_420_PROFILES
        and all(ratio.read()[:4] == ratio.read()[4:] for ratio in codec.every(b"pasp"))
        and struct.unpack_from(">5i", picture.find(b"tkhd").read()[-44:]) == _UPRIGHT
        and len(sounds) <= 1
        and all(_is_aac_lc(sound) for sound in sounds)
    )
    fps = frames / _seconds(picture.find(b"mdia/mdhd"))
    return Video(width, height, _seconds(movie.find(b"mvhd")), fps, standard)


def _seconds(header: Box) -> float:
    content = header.read()
    per_second, ticks = struct.unpack_from(">20xIQ" if content[0] else ">12xII", content)
    return ticks / per_second


def _is_aac_lc(track: Box) -> bool:
    """Whether the track is AAC-LC in mono or stereo, going by the nested descriptors in its esds box."""
    stream = _descriptor(track.find(b"mdia/minf/stbl/stsd/mp4a/esds").read()[4:])
    decoder = _descriptor(stream[3:])
    config = _descriptor(decoder[13:])
    return decoder[0] == _MPEG4_AUDIO and config[0] >> 3 == _AAC_LC and (config[1] >> 3) & 0xF in (1, 2)


def _descriptor(data: bytes) -> bytes:
    """Skip a descriptor's tag and its length, which runs on for as long as the top bit is set."""
    position = 1
    while data[position] & 0x80:
        position += 1
    return data[position + 1 :]
