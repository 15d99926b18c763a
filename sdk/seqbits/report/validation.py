"""A panel's accuracy on simulated reads, drawn."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from seqbits.results.validation import RankAccuracy

_OUTCOMES = {"right": "#1b8a5a", "wrong": "#c8442f", "not called at this rank": "#d5d8dc"}


def draw_accuracy(ranks: Sequence[RankAccuracy], path: Path) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    titles = ("Its reference in the panel", "Its reference left out")
    for left_out, axes in enumerate(figure.subplots(1, 2, sharey=True)):
        rows = [row for row in ranks if row.left_out == left_out]
        left = np.zeros(len(rows))
        right, wrong = (
            np.array([getattr(r, n) / r.reads for r in rows]) for n in ("right", "wrong")
        )
        for (label, colour), shares in zip(
            _OUTCOMES.items(), (right, wrong, 1 - right - wrong), strict=True
        ):
            axes.barh([row.rank for row in rows], shares, left=left, color=colour, label=label)
            left += shares
        axes.set(xlim=(0, 1), ylim=(max(len(rows), 1) - 0.4, -0.6), xlabel="Simulated reads")
        axes.set_title(titles[left_out], loc="left", fontweight="bold")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    figure.savefig(path, dpi=130, metadata={"Software": None})
