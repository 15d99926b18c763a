"""The sections and the dot plot of the report on two genomes."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from seqbits.report.genome_axes import DPI, WIDTH, label_positions, save, shortened
from seqbits.results.repeats import STEP, Comparison, intervals_of, offsets_of
from seqbits.results.sections import Cell, Numeral, Picture, Section, Table
from seqbits.results.tables import Rows

_SAME, _OPPOSITE, _EDGE = "#1f5c99", "#d1495b", "#d8dde5"
_ROWS_LISTED, _MOST_DRAWN, _POINTS = 20, 50_000, 1200
_LEAST_MARKED = 1 / 60  # A record below this share of its genome has no room for a name.


def comparison_sections(
    folder: Path, found: Comparison, query: str, reference: str
) -> list[Section]:
    if not found.sequenced_bases:
        return []
    path = folder / "dotplot.png"
    _draw(path, found, query, reference)
    text = (
        "Each line is an alignment, and an inversion is a line of the other colour. Beneath is the "
        "query's information content given the reference: near zero where the reference has the "
        "same sequence, and near two bits where only the query has it."
    )
    picture = Picture(path, "A dot plot above the query's profile given the reference")
    return [Section("Dot plot", text, [picture]), _query_only(found), _alignments(found)]


def _query_only(found: Comparison) -> Section:
    names = list(found.lengths)
    rows = [
        (names[record], start + 1, end, end - start)
        for record, start, end, *_ in _longest(found.query_only, _ROWS_LISTED).tolist()
    ]
    text = "query_only.bed has them all, counted from 0." if rows else "There are none."
    table = Table(("record", "first base", "last base", "length"), rows)
    return Section("Longest ranges that only the query has", text, table=table)


def _alignments(found: Comparison) -> Section:
    rows: list[tuple[Cell, ...]] = [
        (
            *(f"{a.record}:{a.start + 1:,}-{a.end:,}", a.end - a.start, a.copy.strand),
            *(f"{a.copy.record}:{a.copy.start + 1:,}-{a.copy.end:,}", Numeral(f"{a.identity:.2%}")),
        )
        for a in replace(found, rows=_longest(found.rows, _ROWS_LISTED))
    ]
    text = "shared.paf has them all, counted from 0." if rows else "There are none."
    table = Table(("query", "length", "strand", "reference", "identity"), rows)
    return Section("Longest alignments", text, table=table)


def _longest(rows: Rows, count: int) -> Rows:
    return rows.take(np.argsort(rows["start"] - rows["end"], kind="stable")[:count])


def _draw(path: Path, found: Comparison, query: str, reference: str) -> None:
    figure = Figure(figsize=(0.8 * WIDTH, 0.8 * WIDTH), dpi=DPI, layout="constrained")
    dots, profile = figure.subplots(2, sharex=True, height_ratios=[5, 1])
    width, height = (max(sum(of.values()), 1) for of in (found.lengths, found.reference_lengths))
    dots.set(xlim=(0, width), ylim=(0, height))
    _mark_records(dots, found.lengths, across=True)
    _mark_records(dots, found.reference_lengths, across=False)
    _draw_alignments(dots, found)
    _draw_profile(profile, found)
    label_positions(dots.yaxis, height)
    label_positions(profile.xaxis, width)
    dots.set_ylabel(f"reference: {shortened(reference)}", parse_math=False)
    profile.set_xlabel(f"query: {shortened(query)}", parse_math=False)
    handles = [
        Line2D([], [], color=colour, label=f"{strand} strand")
        for strand, colour in (("same", _SAME), ("opposite", _OPPOSITE))
    ]
    figure.legend(handles=handles, loc="outside upper right", ncols=2, frameon=False, fontsize=9)
    save(figure, path)


def _draw_alignments(axes: Axes, found: Comparison) -> None:
    longest = _longest(found.rows, _MOST_DRAWN)
    for is_reverse, colour in (False, _SAME), (True, _OPPOSITE):
        rows = longest[longest["copy_reverse"] == is_reverse]
        x, y = (
            intervals_of(rows, found.lengths),
            intervals_of(rows, found.reference_lengths, "copy_"),
        )
        # One line, which NaN breaks between alignments. Round caps keep a short one visible.
        ends = (
            np.insert(v.astype(float), 2, np.nan, axis=1).ravel()
            for v in (x, y[:, ::-1] if is_reverse else y)
        )
        axes.plot(*ends, color=colour, linewidth=1.4, solid_capstyle="round", snap=False)


def _draw_profile(axes: Axes, found: Comparison) -> None:
    width = max(sum(found.lengths.values()) // _POINTS, STEP)
    sums, counts = np.zeros((2, sum(found.lengths.values()) // width + 1))
    for bits, origin in zip(found.bits.values(), offsets_of(found.lengths), strict=False):
        known = np.flatnonzero(~np.isnan(bits))
        columns = (origin + STEP * known) // width
        np.add.at(sums, columns, bits[known].astype(float))
        np.add.at(counts, columns, 1.0)
    means = sums / np.where(counts, counts, np.nan)
    axes.fill_between(width * np.arange(len(means)), means, step="post", color=_SAME, linewidth=0)
    axes.set(ylim=(0, 2.15), ylabel="bits")
    axes.spines[["top", "right"]].set_visible(False)


def _mark_records(axes: Axes, lengths: Mapping[str, int], *, across: bool) -> None:
    """Name the long records on the far side of the plot, and draw lines at their ends."""
    offsets = offsets_of(lengths)
    marked = np.flatnonzero(np.diff(offsets) > _LEAST_MARKED * offsets[-1])
    for edge in {*offsets[marked], *offsets[marked + 1]}:
        (axes.axvline if across else axes.axhline)(edge, color=_EDGE, linewidth=0.6, zorder=0)
    names = list(lengths)
    side = axes.secondary_xaxis("top") if across else axes.secondary_yaxis("right")
    side.set_ticks(
        (offsets[marked] + offsets[marked + 1]) / 2,
        [shortened(names[record], 20) for record in marked],
        rotation=90 if across and len(marked) > 5 else 0,
        parse_math=False,
        fontsize=8,
    )
    side.tick_params(length=0)
