"""Text from files and clipboards, whichever program wrote it."""

import math
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE

from charset_normalizer import from_bytes

from tenants.errors import InvalidInput

_NARROW = ["utf_8", "cp1252"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_INVISIBLE = re.compile("[\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_BINARY = re.compile("[\x00-\x08]")
# What Windows-1252 makes of another alphabet, or of UTF-8 with a damaged byte in it.
_GARBLED = re.compile(
    rb"[\xc0-\xff]{5}|[\xc2\xc3\xd0\xd1][\x80-\xbf]|[\xe0-\xf0][\x80-\x9f\xa1-\xbf]{2}[\xc2-\xf0]|\xe2\x80|\xf0\x9f"
)


def decode_text(data: bytes) -> str:
    """Decode UTF-8 or UTF-16, with or without a byte order mark, or Windows-1252."""
    # In UTF-16, every ASCII character brings a zero byte.
    is_wide = data.rstrip(b"\0").count(0) > len(data) / 20 or data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    # Posts and keys are full of symbols, so no reading is too untidy. A wrong one only makes the text longer.
    matches = from_bytes(data, cp_isolation=_WIDE if is_wide else _NARROW, threshold=math.inf)
    match = min(matches, key=lambda each: len(str(each).encode()), default=None)
    if match is None or (match.encoding == "cp1252" and _GARBLED.search(data)):
        raise InvalidInput("That file is not text in an encoding I can read. Save it as UTF-8.")
    text = str(match).lstrip("\ufeff").rstrip("\x00\x1a")  # padding, and the end-of-file mark of DOS tools
    if control := _BINARY.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise InvalidInput(f"Line {line} holds a control character, so this is not plain text. Save it as UTF-8 text.")
    return text


def strip_invisible(text: str) -> str:
    """Drop the direction marks and zero-width characters that come along with copied names and numbers."""
    return _INVISIBLE.sub("", text)


def storable(text: str) -> str:
    """Without what a database would refuse: NUL and half a surrogate pair."""
    return text.replace("\0", "").encode(errors="replace").decode()
