"""Makes and recognises pictures."""

import io
import random
from functools import lru_cache

from PIL import Image, ImageDraw


@lru_cache(maxsize=64)
def picture(seed: str = "", width: int = 640, height: int = 360) -> bytes:
    """A PNG of some hills, the same for the same seed."""
    dice = random.Random(seed)
    hue = dice.randrange(360)
    image = Image.new("RGB", (width, height), f"hsl({hue}, 60%, 85%)")
    draw = ImageDraw.Draw(image)
    draw.circle((dice.uniform(0.15, 0.85) * width, height * 0.25), height * 0.12, fill="white")
    for row, lightness in enumerate((70, 55, 38)):
        ridge = [(width * step / 5, height * (dice.uniform(0.35, 0.55) + 0.17 * row)) for step in range(6)]
        draw.polygon([*ridge, (width, height), (0, height)], fill=f"hsl({hue}, 45%, {lightness}%)")
    draw.text((10, height - 20), "simulated", fill="white")
    output = io.BytesIO()
    image.save(output, "PNG")
    return output.getvalue()


def image_type(data: bytes) -> str | None:
    if data.startswith(b"\x89PNG\r\n\x1a\n"):
        return "image/png"
    if data.startswith(b"\xff\xd8\xff"):
        return "image/jpeg"
    if data.startswith((b"GIF87a", b"GIF89a")):
        return "image/gif"
    if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        return "image/webp"
    return None


def dimensions(data: bytes) -> tuple[int, int]:
    """Width and height; a plausible pair for bytes that only pretend to be a picture."""
    try:
        with Image.open(io.BytesIO(data)) as image:
            return image.size
    except (OSError, ValueError, Image.DecompressionBombError):
        return 640, 360


def frame_count(data: bytes) -> int:
    try:
        with Image.open(io.BytesIO(data)) as image:
            return getattr(image, "n_frames", 1)
    except (OSError, ValueError, Image.DecompressionBombError):
        return 1
