"""What preparing a file gives back."""

import math
from pathlib import Path
from typing import Literal, NamedTuple

MB = 1024 * 1024
MADE_BARE = "Location tags and other hidden data are left out."


class Prepared(NamedTuple):
    path: Path  # the source itself when nothing had to change
    kind: Literal["image", "gif", "video"]
    mime: str
    size: int
    width: int
    height: int
    seconds: float | None = None
    note: str = ""  # what was changed, in words for the user
    frames: int = 0


def megabytes(size: int) -> str:
    """Rounded up, so that a file just over a limit never seems to equal it."""
    return f"{math.ceil(size / MB * 10) / 10:g} MB"
