"""The evidence on each genome of a sample: the depth along it, and its reads' identities."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from seqbits.report.canvas import GREY, Canvas
from seqbits.results.samples import IDENTITY_BINS, Abundance, Sample
from seqbits.wording import percent

VERDICT_COLOURS = {"present": "#1b8a5a", "relative": "#e0962a", "undetermined": "#8a93a0"}
MOST_DRAWN = 40

_WIDTH, _TOP, _ROW, _BAR, _BOTTOM = 1170, 50, 78, 52, 70
_LABELS, _COVERAGE, _IDENTITIES = (12, 420), (440, 870), (905, 1150)
_SPECIES_LINE = 95


def draw_findings(sample: Sample, rows: Sequence[Abundance], path: Path) -> None:
    """A row for each, on a scale of its own, so that a minor species is as plain as a major one."""
    bottom = _TOP + _ROW * len(rows)
    canvas = Canvas(_WIDTH, bottom + _BOTTOM)
    titles = {
        _LABELS: "Genome",
        _COVERAGE: "Depth along the reference",
        _IDENTITIES: "Identity of the reads",
    }
    for (left, _), title in titles.items():
        canvas.text(left, _TOP - 22, title, size=19, style="Bold")
    for place, row in enumerate(rows, 1):
        colour, floor = VERDICT_COLOURS[row.verdict], _TOP + _ROW * place - 3
        _label(canvas, row, sample.share_of_sample(row), floor, colour)
        # A pile-up is cut off, so that it does not flatten the rest.
        tallest = 3 * sorted(row.coverage)[len(row.coverage) * 9 // 10] or np.inf
        depths = [min(depth, tallest) for depth in row.coverage]
        _bars(canvas, depths, _COVERAGE, floor, colour)
        scale = f"tallest bar {_depth(max(depths))}" + " or more" * (max(row.coverage) > tallest)
        canvas.text(_COVERAGE[0], floor - _BAR - 10, scale, size=12, colour=GREY)
        _bars(canvas, row.identities[::-1], _IDENTITIES, floor, colour)
    positions = [(n / 100, str(n)) for n in range(0, 101, 20)]
    canvas.axis(*_COVERAGE, bottom, positions, "Position in the reference, %")
    identities = [(_share(n), str(n)) for n in range(100, 100 - IDENTITY_BINS, -5)]
    canvas.axis(*_IDENTITIES, bottom, identities, "%; the species line is dotted")
    line = _IDENTITIES[0] + _share(_SPECIES_LINE) * (_IDENTITIES[1] - _IDENTITIES[0])
    for top in range(_TOP, bottom, 6):
        canvas.box(line, top, line + 1, top + 3, GREY)
    canvas.save(path)


def _label(canvas: Canvas, row: Abundance, share: float, floor: int, colour: str) -> None:
    verdict = "partial" if row.doubt == "partial" else row.verdict
    measures = [
        verdict,
        f"{percent(share)} of bases",
        _depth(row.depth or 0),
        f"ANI {row.identity:.2%}",
    ]
    genome = [
        row.covered and f"{percent(row.covered)} covered",
        row.second_strain and f"second strain {row.second_strain:.0%}",
        row.reference,
    ]
    left, width = _LABELS[0], _LABELS[1] - _LABELS[0]
    canvas.text(left, floor - 50, row.taxon.name, style="Oblique", width=width)
    canvas.text(left, floor - 28, " · ".join(measures), colour=colour, size=14, width=width)
    text = " · ".join(str(part) for part in genome if part)
    canvas.text(left, floor - 9, text, colour=GREY, size=14, width=width)


def _depth(depth: float) -> str:
    return (f"{depth:,.0f}" if depth >= 10 else f"{depth:.2g}") + "\N{MULTIPLICATION SIGN}"


def _bars(
    canvas: Canvas, values: Sequence[float], panel: tuple[int, int], floor: int, colour: str
) -> None:
    edges, highest = np.linspace(*panel, len(values) + 1).tolist(), max(values) or 1
    for left, right, value in zip(edges, edges[1:], values, strict=False):
        canvas.box(left, floor - 1 - _BAR * value / highest, right, floor, colour)


def _share(identity: int) -> float:
    """Where the middle of this percent's bin lies on the axis."""
    return 1 - (100.5 - identity) / IDENTITY_BINS
