"""Text from files and clipboards, whichever program wrote it."""

import codecs
import re

from tenants.errors import InvalidInput

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_INVISIBLE = re.compile("[\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_BINARY = re.compile("[\x00-\x08]")
# Western languages never put five accented letters in a row; Cyrillic or Greek read as Windows-1252 does.
_ANOTHER_ALPHABET = re.compile(rb"[\xc0-\xff]{5}")


def decode_text(data: bytes) -> str:
    """Decode UTF-8 or UTF-16, with or without a byte order mark, or Windows-1252."""
    try:
        text = data.decode(_encoding_of(data))
    except UnicodeDecodeError:
        raise InvalidInput("That file is not text in an encoding I can read. Save it as UTF-8.") from None
    text = text.lstrip("\ufeff").rstrip("\x00\x1a")  # padding, and the end-of-file mark of DOS tools
    if control := _BINARY.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise InvalidInput(f"Line {line} holds a control character, so this is not plain text. Save it as UTF-8 text.")
    return text


def strip_invisible(text: str) -> str:
    """Drop the direction marks and zero-width characters that come along with copied names and numbers."""
    return _INVISIBLE.sub("", text)


def _encoding_of(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding

    # In UTF-16, every ASCII character brings a zero byte, always on the same side.
    sample = data[:4096].rstrip(b"\0")
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 20:
        return "utf-16-be" if even > odd else "utf-16-le"

    # A file that is mostly UTF-8 is damaged UTF-8: reading it as Windows-1252 would garble it without a word.
    readable = data.decode("utf-8", "ignore")
    bad_bytes = len(data) - len(readable.encode())
    good_characters = len(readable) - len(readable.encode("ascii", "ignore"))
    if bad_bytes > good_characters and not _ANOTHER_ALPHABET.search(data):
        return "cp1252"
    return "utf-8"


def storable(text: str) -> str:
    """Without what a database would refuse: NUL and half a surrogate pair."""
    return text.replace("\0", "").encode(errors="replace").decode()
