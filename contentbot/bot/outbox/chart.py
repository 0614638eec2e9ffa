"""Drawing panels of bars as one picture, in a size that can be read on a phone without opening it."""

import io
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

_WIDTH, _MARGIN = 900, 40
_TITLE, _ROW, _COLUMNS, _GAP = 62, 52, 215, 26
_LABEL_WIDTH, _VALUE_WIDTH = 400, 90
_INK, _FAINT, _RULE, _BAR, _BEST = "#1c2530", "#5b6673", "#d5dae0", "#8db4e2", "#1f5fb0"


class Bar(NamedTuple):
    label: str
    value: float | None  # None where there is nothing to go by


class Panel(NamedTuple):
    title: str
    bars: Sequence[Bar]
    is_upright: bool


def draw(panels: Sequence[Panel]) -> bytes:
    """Return a PNG."""
    heights = [_TITLE + (_COLUMNS if panel.is_upright else _ROW * len(panel.bars)) + _GAP for panel in panels]
    image = Image.new("RGB", (_WIDTH, sum(heights) + _MARGIN), "white")
    pen, top = ImageDraw.Draw(image), _MARGIN
    for panel, height in zip(panels, heights, strict=True):
        pen.text((_MARGIN, top), panel.title, _INK, ImageFont.load_default(36))
        (_columns if panel.is_upright else _rows)(pen, panel.bars, top + _TITLE)
        top += height
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _columns(pen: ImageDraw.ImageDraw, bars: Sequence[Bar], top: int) -> None:
    step, base, most = (_WIDTH - 2 * _MARGIN) / len(bars), top + _COLUMNS - 45, _most(bars)
    font, half = ImageFont.load_default(min(28, step * 0.62)), min(step * 0.36, 45)
    pen.line((_MARGIN, base, _WIDTH - _MARGIN, base), _RULE, 2)
    for index, bar in enumerate(bars):
        middle = _MARGIN + step * (index + 0.5)
        pen.text((middle, base + 10), bar.label, _FAINT, font, "mt")
        if bar.value is not None:
            peak = base - 2 - (base - top - 40) * bar.value / most
            pen.rectangle((middle - half, peak, middle + half, base), _BEST if bar.value == most else _BAR)
            if pen.textlength(number := _number(bar.value), font) < step or bar.value == most:
                pen.text((middle, peak - 6), number, _INK, font, "mb")


def _rows(pen: ImageDraw.ImageDraw, bars: Sequence[Bar], top: int) -> None:
    font, left, most = ImageFont.load_default(28), _MARGIN + _LABEL_WIDTH, _most(bars)
    for index, bar in enumerate(bars):
        middle, value = top + _ROW * index + 18, bar.value or 0
        # The font that comes with Pillow has few letters beyond these.
        label = " ".join(bar.label.encode("ascii", "ignore").decode().split())[:60]
        while pen.textlength(label, font) > _LABEL_WIDTH - 16:
            label = label.removesuffix("...")[:-1] + "..."
        pen.text((_MARGIN, middle), label, _FAINT, font, "lm")
        right = left + 2 + (_WIDTH - _MARGIN - _VALUE_WIDTH - left) * value / most
        pen.rectangle((left, middle - 16, right, middle + 16), _BEST if value == most else _BAR)
        pen.text((right + 10, middle), _number(value), _INK, font, "lm")


def _most(bars: Sequence[Bar]) -> float:
    return max(bar.value or 0 for bar in bars) or 1


def _number(value: float) -> str:
    if value >= 1000:
        return f"{value / 1000:.{int(value < 10_000)}f}k"
    return f"{value:.{int(value < 10)}f}".removesuffix(".0")
