"""Sequence logos: one layout, written as SVG or painted as PNG in a few milliseconds."""

import io
from dataclasses import dataclass
from functools import cache
from html import escape
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw

from seqbits.motifs import BASES, Motif
from seqbits.parameters.motif import LogoParameters
from seqbits.report.canvas import font_of
from seqbits.report.letters import LETTERS, Outline
from seqbits.results.motif.motifs import Logo

# Lengths are in CSS pixels, at 96 to the inch.
_COLUMN, _LETTER, _BIT = 32, 30, 64
_LEFT, _TOP, _RIGHT, _BOTTOM = 48, 34, 10, 28
_TICK = 4
_TITLE_SIZE, _LABEL_SIZE = 14, 12
_CHARACTER_WIDTH = 0.7  # This overestimates a letter, as a share of the font's size.
_MAX_TITLE = 60
_MIN_HEIGHT = 0.15  # A letter of fewer pixels is invisible, and is left out.
_INK = "#222222"

_PNG_SCALE = 3
_SHADES = 48  # The palette has this many shades of each colour.
_OVERSAMPLING = 8


def draw_logo(motif: Motif, parameters: LogoParameters) -> Logo:
    """A letter's height is its base's share of the column's information."""
    title = motif.label
    if parameters.reverse:
        motif, title = motif.reverse_complement(), f"{title} (reverse)"
    bits = motif.information(small_sample_correction=parameters.small_sample_correction)
    heights = motif.frequencies * bits[:, None]
    drawing = LogoDrawing.of(heights, title)
    return Logo(motif.id, heights, drawing.svg(), drawing.png() if parameters.png else b"")


class _Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class _Label(NamedTuple):
    text: str
    x: float
    baseline: float
    size: int
    anchor: Literal["start", "middle", "end"]


@dataclass(frozen=True)
class LogoDrawing:
    width: int
    height: int
    title: str
    letters: list[tuple[str, _Box]]
    rules: list[_Box]
    labels: list[_Label]
    axis_name: _Label
    """The name of the vertical axis, which is turned to read upward."""

    @classmethod
    def of(cls, heights: NDArray[np.float64], title: str) -> Self:
        """Lay out [width, 4] heights in bits, with each column's tallest letter on top."""
        title = "".join(filter(str.isprintable, title))
        title = title if len(title) <= _MAX_TITLE else title[: _MAX_TITLE - 1] + "…"
        floor, axis, right = _TOP + 2 * _BIT, _LEFT - 5, _LEFT + len(heights) * _COLUMN
        letters = []
        rules = [_Box(axis, _TOP, 1, 2 * _BIT + 1), _Box(_LEFT, floor + 1, right - _LEFT, 1)]
        labels = [_Label(title, _LEFT, _TOP - 14, _TITLE_SIZE, "start")]
        for half_bits in range(5):
            y = floor - half_bits * _BIT // 2
            length = _TICK // 2 if half_bits % 2 else _TICK
            rules.append(_Box(axis - length, y, length, 1))
            if half_bits % 2 == 0:
                labels.append(_Label(str(half_bits // 2), axis - 8, y + 5, _LABEL_SIZE, "end"))
        for column, bits in enumerate(heights.tolist()):
            middle, top = _LEFT + (column + 0.5) * _COLUMN, float(floor)
            labels.append(_Label(str(column + 1), middle, floor + 18, _LABEL_SIZE, "middle"))
            for height, base in sorted(zip(bits, BASES, strict=True)):
                top -= height * _BIT
                if height * _BIT >= _MIN_HEIGHT:
                    letters.append((base, _Box(middle - _LETTER / 2, top, _LETTER, height * _BIT)))
        width = max(right, _LEFT + round(len(title) * _TITLE_SIZE * _CHARACTER_WIDTH)) + _RIGHT
        axis_name = _Label("bits", 17, floor - _BIT, _TITLE_SIZE, "middle")
        return cls(width, floor + _BOTTOM, title, letters, rules, labels, axis_name)

    def svg(self) -> str:
        """A document whose letters are outlines, and whose labels stay text for editing."""
        letters = (
            f'<use xlink:href="#base-{base}" transform="matrix({box.width} 0 0 {box.height:.3f} '
            f'{box.left:g} {box.top:.3f})"/>'
            for base, box in self.letters
        )
        rules = "".join(
            f"M{x} {y}h{width}v{height}h{-width}z" for x, y, width, height in self.rules
        )
        turned = f' transform="rotate(-90 {self.axis_name.x} {self.axis_name.baseline})"'
        return "\n".join(
            [
                '<svg xmlns="http://www.w3.org/2000/svg" '
                'xmlns:xlink="http://www.w3.org/1999/xlink" '
                f'width="{self.width}" height="{self.height}" '
                f'viewBox="0 0 {self.width} {self.height}" role="img">',
                f"<title>{escape(self.title)}</title>",
                f"<defs>{''.join(map(_svg_letter, BASES))}</defs>",
                *letters,
                f'<g fill="{_INK}" font-family="Helvetica, Arial, sans-serif">',
                f'<path d="{rules}"/>',
                *map(_svg_label, self.labels),
                _svg_label(self.axis_name, turned),
                "</g>\n</svg>\n",
            ]
        )

    def png(self) -> bytes:
        """Painted straight into a palette, which compresses several times faster than RGB."""
        canvas = Image.new("L", (self.width * _PNG_SCALE, self.height * _PNG_SCALE))
        _paint_upward(canvas, self.axis_name)
        for base, box in self.letters:
            left, top, _, bottom = _pixels(box)
            if bottom > top:
                canvas.paste(_painted_letter(base, bottom - top), (left, top))
        for rule in self.rules:
            canvas.paste(_SHADES - 1, _pixels(rule))
        for label in self.labels:
            _paint_label(canvas, label, label.x, label.baseline)
        canvas.putpalette(_palette())
        stream = io.BytesIO()
        canvas.save(stream, "PNG", dpi=(96 * _PNG_SCALE,) * 2, compress_level=3)
        return stream.getvalue()


@cache
def _svg_letter(base: str) -> str:
    def path(outline: Outline) -> str:
        return "M" + " ".join(f"{x:.4g} {y:.4g}" for x, y in np.round(outline, 4).tolist()) + "z"

    letter = LETTERS[base]
    data = "".join(map(path, [letter.outline, *letter.holes]))
    return f'<path id="base-{base}" fill="{letter.colour}" fill-rule="evenodd" d="{data}"/>'


def _svg_label(label: _Label, attributes: str = "") -> str:
    return (
        f'<text x="{label.x:g}" y="{label.baseline:g}" font-size="{label.size}" '
        f'text-anchor="{label.anchor}"{attributes}>{escape(label.text)}</text>'
    )


def _pixels(box: _Box) -> tuple[int, int, int, int]:
    edges = (box.left, box.top, box.left + box.width, box.top + box.height)
    left, top, right, bottom = (round(edge * _PNG_SCALE) for edge in edges)
    return left, top, right, bottom


def _paint_label(canvas: Image.Image, label: _Label, x: float, baseline: float) -> None:
    anchor = {"start": "ls", "middle": "ms", "end": "rs"}[label.anchor]
    place = (x * _PNG_SCALE, baseline * _PNG_SCALE)
    font = font_of("", label.size * _PNG_SCALE)
    ImageDraw.Draw(canvas).text(place, label.text, _SHADES - 1, font, anchor)


def _paint_upward(canvas: Image.Image, label: _Label) -> None:
    """Paint the label on a square and rotate that. The square overwrites what was there."""
    square = Image.new("L", (round(2 * label.x * _PNG_SCALE),) * 2)
    _paint_label(square, label, label.x, label.x)
    top = round((label.baseline - label.x) * _PNG_SCALE)
    canvas.paste(square.transpose(Image.Transpose.ROTATE_90), (0, top))


@cache
def _painted_letter(base: str, height: int) -> Image.Image:
    """The letter in its own shades of the palette."""
    shades = _letter_mask(base).resize((_LETTER * _PNG_SCALE, height), Image.Resampling.BOX)
    return Image.fromarray(np.asarray(shades) + _SHADES * (1 + BASES.index(base)))


@cache
def _letter_mask(base: str) -> Image.Image:
    width, height = _LETTER * _PNG_SCALE, 2 * _BIT * _PNG_SCALE * _OVERSAMPLING // 2
    mask = Image.new("L", (width * _OVERSAMPLING, height))
    letter = LETTERS[base]
    for outline in (letter.outline, *letter.holes):
        points = [(x * mask.width, y * height) for x, y in outline]
        ImageDraw.Draw(mask).polygon(points, _SHADES - 1 if outline is letter.outline else 0)
    return mask.resize((width, height), Image.Resampling.BOX)


@cache
def _palette() -> bytes:
    colours = np.array([ImageColor.getrgb(c) for c in (_INK, *(LETTERS[b].colour for b in BASES))])
    strengths = np.linspace(0, 1, _SHADES)[:, None]
    return bytes(np.rint(255 - (255 - colours[:, None]) * strengths).astype(np.uint8))
