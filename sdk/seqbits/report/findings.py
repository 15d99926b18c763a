"""The evidence on each genome of a sample: its coverage, and its reads' identities."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from seqbits.results.samples import IDENTITY_BINS, Abundance

VERDICT_COLOURS = {"present": "#1b8a5a", "relative": "#e0962a", "undetermined": "#8a93a0"}
MOST_DRAWN = 40

_ROW_INCHES, _TOP_INCHES, _BOTTOM_INCHES = 0.5, 0.4, 0.5
_LABEL_LENGTH = 38
_GREY = "#5a6675"
_FILL = 0.78


def draw_findings(rows: Sequence[Abundance], path: Path) -> None:
    """A row for each, on a scale of its own, so that a minor species is as plain as a major one.

    The rows share three axes. An axes for each would take seconds to draw.
    """
    height = _TOP_INCHES + _BOTTOM_INCHES + _ROW_INCHES * len(rows)
    figure = Figure(figsize=(9, height))
    margins = {"top": 1 - _TOP_INCHES / height, "bottom": _BOTTOM_INCHES / height}
    grid = {"left": 0.01, "right": 0.98, "wspace": 0.12, "width_ratios": [3.1, 3.7, 2.2], **margins}
    labels, coverage, identities = figure.subplots(1, 3, gridspec_kw=grid)
    for place, row in enumerate(rows):
        colour, floor = VERDICT_COLOURS[row.verdict], -place - 1
        _label(labels, row, floor, colour)
        # A pile-up is cut off, so that it does not flatten the rest.
        tallest = min(max(row.coverage), 3 * float(np.percentile(row.coverage, 90)) or np.inf)
        _bars(
            coverage,
            np.minimum(row.coverage, tallest),
            np.linspace(0, 100, len(row.coverage) + 1),
            floor,
            colour,
        )
        _bars(
            identities,
            np.array(row.identities),
            100.5 - np.arange(IDENTITY_BINS + 1),
            floor,
            colour,
        )
    identities.axvline(95, color=_GREY, linewidth=0.8, linestyle=":")
    _frame(labels, len(rows), "Genome")
    labels.set(xticks=[], frame_on=False)
    _frame(coverage, len(rows), "Coverage")
    coverage.set(xlim=(0, 100), xlabel="Position in the reference, %")
    _frame(identities, len(rows), "Identity of the reads")
    identities.set(xlim=(100.5 - IDENTITY_BINS, 100.5), xlabel="%; the species line is dotted")
    figure.savefig(path, dpi=110, metadata={"Software": None}, pil_kwargs={"compress_level": 3})


def _label(axes: Axes, row: Abundance, floor: int, colour: str) -> None:
    name = row.taxon.name
    name = name if len(name) <= _LABEL_LENGTH else name[: _LABEL_LENGTH - 1] + "…"
    share = f" · {100 * row.abundance:.3g}%" if row.abundance else ""
    note = f"{row.verdict}{share} · depth {row.depth:.3g} · ANI {row.identity:.1%}"
    axes.text(0, floor + 0.45, name, style="italic", parse_math=False)
    axes.text(0, floor + 0.1, note, color=colour, fontsize=8)


def _bars(axes: Axes, values: np.ndarray, edges: np.ndarray, floor: int, colour: str) -> None:
    tops = floor + 0.05 + _FILL * values / values.max()
    axes.fill_between(
        edges, floor + 0.04, [*tops, tops[-1]], step="post", color=colour, linewidth=0
    )


def _frame(axes: Axes, rows: int, title: str) -> None:
    axes.set(ylim=(-rows, 0), yticks=[])
    axes.set_title(title, loc="left", fontweight="bold", fontsize=11, y=1)
    axes.spines[["top", "right", "left"]].set_visible(False)
