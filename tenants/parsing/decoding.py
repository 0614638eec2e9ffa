"""Text from files and clipboards, whichever program wrote it."""

import re

import chardet

from tenants.errors import InvalidInput

_INVISIBLE = re.compile("[\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_BINARY = re.compile("[\x00-\x08]")


def decode_text(data: bytes) -> str:
    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data) or 1)
    try:
        text = data.decode(found["encoding"] or "")
    except (LookupError, UnicodeDecodeError):
        raise InvalidInput("That file is not text in an encoding I can read. Save it as UTF-8.") from None
    text = text.lstrip("\ufeff").rstrip("\x00\x1a")  # padding, and the end-of-file mark of DOS tools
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
