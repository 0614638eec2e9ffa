"""Copying a picture with only what is needed to show it. Its pixels are not decoded, so nothing of them is lost.

Each format has a list of what is kept. Anything else may say where or by whom it was made: EXIF, XMP, IPTC, comments,
thumbnails, and whatever follows the picture's end, such as a motion photo's video.
"""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress

_EXIF = b"Exif\0\0"
_ORIENTATION = 0x0112

_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # those that start a segment, and the end
_JPEG_CODING = {*range(0xC0, 0xD0), *range(0xDA, 0xE0)}
_JPEG_COLOUR = {0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}
_JFIF, _APP1, _SCAN, _JPEG_END = 0xE0, 0xE1, 0xDA, 0xD9
_PNG_CHUNKS = b"IHDR PLTE IDAT IEND tRNS gAMA cHRM sRGB iCCP cICP mDCV cLLI sBIT pHYs acTL fcTL fdAT".split()
_WEBP_CHUNKS = (b"VP8 ", b"VP8L", b"ALPH", b"ICCP", b"ANIM", b"ANMF")
_WEBP_HAS_EXIF, _WEBP_HAS_XMP = 0x08, 0x04
# A frame's timing, the two ways to ask for a loop, and a colour profile.
_GIF_EXTENSIONS = (b"!\xf9", b"!\xff\x0bNETSCAPE2.0", b"!\xff\x0bANIMEXTS1.0", b"!\xff\x0bICCRGBG1012")


def bare_picture(data: bytes) -> bytes | None:
    """Returns None if it is not a JPEG, PNG, GIF or WebP. What is cut short stays so."""
    if data.startswith(b"\xff\xd8\xff"):
        return b"".join(_jpeg(data))
    if data.startswith(b"\x89PNG"):
        return b"".join(_png(data))
    if data.startswith(b"GIF8"):
        return b"".join(_gif(data))
    if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        return _webp(data)
    return None


def _orientation_alone(exif: bytes) -> bytes:
    """EXIF that says only which way up the picture goes, or nothing if this does not say."""
    exif = exif.removeprefix(_EXIF)
    order = "<" if exif.startswith(b"II") else ">"
    with suppress(struct.error):
        (start,) = struct.unpack_from(f"{order}I", exif, 4)
        for index in range(struct.unpack_from(f"{order}H", exif, start)[0]):
            tag, kind = struct.unpack_from(f"{order}HH", exif, entry := start + 2 + 12 * index)
            if tag == _ORIENTATION:
                (value,) = struct.unpack_from(order + ("I" if kind == 4 else "H"), exif, entry + 8)
                return b"MM\0*" + struct.pack(">IHHHIH6x", 8, 1, _ORIENTATION, 3, 1, value)
    return b""


def _jpeg(data: bytes) -> Iterator[bytes]:
    def segment(content: bytes) -> bytes:
        return struct.pack(">BBH", 0xFF, kind, len(content) + 2) + content

    yield data[:2]
    marker = _JPEG_MARKER.search(data, 2)
    while marker and (kind := marker[0][1]) != _JPEG_END:
        end = marker.end() + max(2, int.from_bytes(data[marker.end() : marker.end() + 2]))
        content, marker = data[marker.end() + 2 : end], _JPEG_MARKER.search(data, end)
        if kind in _JPEG_CODING or (kind in _JPEG_COLOUR and content.startswith(_JPEG_COLOUR[kind])):
            yield segment(content)
        elif kind == _JFIF and content.startswith(b"JFIF\0"):
            yield segment(content[:12] + bytes(2))  # with no thumbnail
        elif kind == _APP1 and content.startswith(_EXIF) and (exif := _orientation_alone(content)):
            yield segment(_EXIF + exif)
        if kind == _SCAN:
            yield data[end : marker.start() if marker else None]
    if marker:
        yield marker[0]


def _png(data: bytes) -> Iterator[bytes]:
    yield data[:8]
    start, kind = 8, b""
    while start < len(data) and kind != b"IEND":
        kind, end = data[start + 4 : start + 8], start + 12 + int.from_bytes(data[start : start + 4])
        if kind in _PNG_CHUNKS:
            yield data[start:end]
        elif kind == b"eXIf" and (exif := _orientation_alone(data[start + 8 : end - 4])):
            yield len(exif).to_bytes(4) + kind + exif + zlib.crc32(kind + exif).to_bytes(4)
        start = end


def _gif(data: bytes) -> Iterator[bytes]:
    def palette_size(at: int) -> int:
        flags = int.from_bytes(data[at : at + 1])
        return 6 << (flags & 7) if flags & 0x80 else 0

    start = 13 + palette_size(10)
    yield data[:start]
    while (kind := data[start : start + 1]) not in (b";", b""):
        end = start + 1
        if kind in (b",", b"!"):
            end += 10 + palette_size(start + 9) if kind == b"," else 1
            while end < len(data) and data[end]:
                end += data[end] + 1
            end += 1
        if kind == b"," or data.startswith(_GIF_EXTENSIONS, start):
            yield data[start:end]
        start = end
    yield kind


def _webp(data: bytes) -> bytes:
    def chunk(kind: bytes, content: bytes) -> bytes:
        return kind + len(content).to_bytes(4, "little") + content + bytes(len(content) % 2)

    start, length = 12, min(len(data), 8 + int.from_bytes(data[4:8], "little"))
    header, kept, exif = b"", [], b""
    while start < length:
        kind, size = data[start : start + 4], int.from_bytes(data[start + 4 : start + 8], "little")
        end = start + 8 + size + size % 2
        if kind in _WEBP_CHUNKS:
            kept.append(data[start:end])
        elif kind == b"VP8X":
            header = data[start + 8 : start + 18]
        elif kind == b"EXIF":
            exif = _orientation_alone(data[start + 8 : end])
        start = end
    if header:
        flags = header[0] & ~(_WEBP_HAS_EXIF | _WEBP_HAS_XMP) | (_WEBP_HAS_EXIF if exif else 0)
        kept = [chunk(b"VP8X", bytes([flags]) + header[1:]), *kept, chunk(b"EXIF", exif) if exif else b""]
    return chunk(b"RIFF", b"".join([b"WEBP", *kept]))
