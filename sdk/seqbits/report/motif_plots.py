"""The motif reports' two plots, written as SVG, which takes less time than loading matplotlib."""

from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#7b3294", "#8c510a", "#1b7837", "#b2182b", "#35978f", "#bf812d"),
)
_OTHERS, _INK, _RULE = "#999999", "#1c2430", "#d8dde5"
_SMOOTHING = 15  # The centrality curves are smoothed over this many bases.
_MAX_LABEL = 34

MAP_PIXELS = 600
"""The width of the longest row in a map of sites."""
Site = tuple[int, int, bool, str]
"""Its start and end, whether it is on the reverse strand, and its motif's name."""


class SiteRow(NamedTuple):
    """A stretch of sequence, and the sites in it."""

    label: str
    start: int
    end: int
    sites: Sequence[Site]


def centrality_plot(profiles: Mapping[str, NDArray[np.int64]]) -> str:
    """For each motif, the share of its best sites at each distance from the sequences' centres."""
    left, top, width, height = 64, 16, 560, 260
    middle = len(next(iter(profiles.values()))) // 2
    reach = max(int(np.abs(np.flatnonzero(p) - middle).max()) for p in profiles.values()) + 1
    offsets = np.arange(max(-reach, -middle), min(reach, middle))
    window = np.hanning(_SMOOTHING + 2)
    curves = [
        np.convolve(100 * profile / profile.sum(), window / window.sum(), "same")[middle + offsets]
        for profile in profiles.values()
    ]
    highest = 1.05 * max(curve.max() for curve in curves)
    parts = []
    for tick in _ticks(highest):
        y = top + height * (1 - tick / highest)
        parts += [
            _line(left, y, left + width, y, _RULE),
            _text(left - 8, y + 4, f"{tick:g}", "end"),
        ]
    for tick in sorted({sign * tick for tick in _ticks(reach) for sign in (1, -1)}):
        x = left + width * (tick + reach) / (2 * reach)
        parts += [
            _line(x, top, x, top + height, _RULE),
            _text(x, top + height + 18, f"{tick + 0:g}"),
        ]
    for number, (name, curve) in enumerate(zip(profiles, curves, strict=True)):
        xs, ys = (
            left + width * (offsets + reach) / (2 * reach),
            top + height * (1 - curve / highest),
        )
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
        colour = _COLOURS[number % len(_COLOURS)]
        parts.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
        )
        parts += _key(left + width + 20, top + 10 + 22 * number, name, colour)
    parts.append(_text(left + width / 2, top + height + 40, "bases from the centre"))
    turned = f' transform="rotate(-90 16 {top + height / 2})"'
    parts.append(_text(16, top + height / 2, "% of best sites per base", more=turned))
    return _document(left + width + 290, top + height + 52, parts)


def site_map(rows: Sequence[SiteRow]) -> str:
    """All rows share a scale. Forward sites stand above their line, and reverse ones hang below."""
    left, width, step = 270, MAP_PIXELS, 36
    names = Counter(name for row in rows for *_, name in row.sites)
    commonest = [name for name, _ in names.most_common()]
    colours = dict(zip(commonest, _COLOURS, strict=False))
    longest = max(row.end - row.start for row in rows)
    scale, parts = width / longest, []
    for number, row in enumerate(rows):
        y = step * number + 22
        parts.append(_text(left - 12, y + 4, row.label, "end"))
        parts.append(_line(left, y, left + scale * (row.end - row.start), y, _INK))
        for start, end, is_reverse, name in row.sites:
            x, top = left + scale * (start - row.start), y if is_reverse else y - 12
            parts.append(_box(x, top, max(scale * (end - start), 1), colours.get(name, _OTHERS)))
    bottom = step * len(rows) + 10
    for tick in _ticks(longest):
        x = left + scale * tick
        parts += [_line(x, bottom, x, bottom + 5, _INK), _text(x, bottom + 20, f"{tick:g}")]
    parts += [
        _line(left, bottom, left + width, bottom, _INK),
        _text(left + width / 2, bottom + 40, "bases"),
    ]
    keys = {**colours, **({"others": _OTHERS} if len(commonest) > len(colours) else {})}
    for number, (name, colour) in enumerate(keys.items()):
        parts += _key(left + width + 30, 16 + 20 * number, name, colour)
    return _document(left + width + 250, max(bottom + 50, 20 * len(keys) + 16), parts)


def _ticks(highest: float) -> list[float]:
    """Round numbers from 0.

    >>> _ticks(155), _ticks(0.09)
    ([0.0, 50.0, 100.0, 150.0], [0.0, 0.02, 0.04, 0.06, 0.08])
    """
    decade = 10.0 ** np.floor(np.log10(highest / 5))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor * 5 >= highest)
    return [round(float(step * number), 10) for number in range(int(highest / step) + 1)]


def _key(x: float, y: float, name: str, colour: str) -> list[str]:
    return [_box(x, y - 6, 14, colour), _text(x + 20, y + 4, name, "start")]


def _box(x: float, y: float, width: float, colour: str) -> str:
    return (
        f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="12" fill="{colour}" opacity=".85"/>'
    )


def _line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}"/>'


def _text(x: float, y: float, text: str, anchor: str = "middle", more: str = "") -> str:
    text = "".join(filter(str.isprintable, text))
    text = text if len(text) <= _MAX_LABEL else "…" + text[1 - _MAX_LABEL :]
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{more}>{escape(text)}</text>'


def _document(width: int, height: int, parts: Sequence[str]) -> str:
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" '
        f'font-size="13" fill="{_INK}" style="background:#fff">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])
