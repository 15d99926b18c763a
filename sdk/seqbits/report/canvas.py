"""Bars, rules and text on a PNG.

A sample's pictures need no more, and Matplotlib would take as long to load and draw them as a
million reads take to classify.
"""

from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from PIL import Image, ImageDraw, ImageFont

INK, GREY = "#1c2430", "#5a6675"

Style = Literal["", "Bold", "Oblique"]


class Canvas:
    """Positions are pixels from the top left."""

    def __init__(self, width: int, height: int) -> None:
        self._image = Image.new("RGB", (width, height), "white")
        self._draw = ImageDraw.Draw(self._image)

    def box(self, left: float, top: float, right: float, bottom: float, colour: str) -> None:
        left, top, right, bottom = map(round, (left, top, right, bottom))
        if left < right and top < bottom:
            self._draw.rectangle((left, top, right - 1, bottom - 1), colour)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        align: Literal["left", "middle", "right"] = "left",
        size: int = 17,
        style: Style = "",
        colour: str = INK,
        width: float | None = None,
    ) -> float:
        """One line, centred on `y` and shortened to `width`. Returns the width that it took."""
        font, text = font_of(style, size), " ".join(text.split())
        while width and (length := font.getlength(text)) > width:
            text = text[: min(len(text) - 2, int(len(text) * width / length))] + "…"
        self._draw.text((round(x), round(y)), text, colour, font, anchor=align[0] + "m")
        return float(font.getlength(text))

    def axis(
        self, left: float, right: float, y: float, ticks: Iterable[tuple[float, str]], title: str
    ) -> None:
        """A horizontal axis. A tick is its share of the way from left to right, and its label."""
        self.box(left, y, right + 1, y + 1, INK)
        for share, label in ticks:
            x = left + share * (right - left)
            self.box(x, y, x + 1, y + 6, INK)
            self.text(x, y + 18, label, align="middle", size=15)
        self.text((left + right) / 2, y + 42, title, align="middle", size=16)

    def save(self, path: Path) -> None:
        self._image.save(path, compress_level=2)


@cache
def font_of(style: Style, size: int) -> ImageFont.FreeTypeFont:
    """Load Matplotlib's font, without the cost of importing Matplotlib."""
    package = find_spec("matplotlib")
    assert package
    assert package.origin
    name = f"DejaVuSans-{style}".rstrip("-")
    path = Path(package.origin).parent / f"mpl-data/fonts/ttf/{name}.ttf"
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
