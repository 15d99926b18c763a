"""The sections of a plate's report, and its heat map."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from seqbits.plates.flags import Assessor, Flag, Well
from seqbits.results.sections import Picture, Section, Table
from seqbits.taxa import Taxon

_SAMPLES_IN_SECTION = 96
_TAXA_SHOWN = 40
_LONGEST_LABEL = 32
_CELL_INCHES = 0.19
_FLAGGED = "#c2371f"
_BLANK = "#1f5fc2"


def plate_sections(
    wells: Sequence[Well], flags: Sequence[list[Flag]], assessor: Assessor, folder: Path
) -> list[Section]:
    notes = [
        (well.sample.id, well.sample.well, flag.name.replace("_", " "), flag.note)
        for well, raised in zip(wells, flags, strict=True)
        for flag in raised
    ]
    table = Table(["sample", "well", "flag", "why"], notes)
    sections = [Section("Flags", "" if notes else "No sample is flagged.", table=table)]
    for start in range(0, len(wells), _SAMPLES_IN_SECTION):
        part = slice(start, start + _SAMPLES_IN_SECTION)
        pictures = []
        if taxa := _taxa_to_show(wells[part], assessor):
            number = start // _SAMPLES_IN_SECTION + 1
            path = folder / ("heatmap.png" if number == 1 else f"heatmap-{number}.png")
            _heat_map(wells[part], flags[part], taxa, assessor).savefig(path, bbox_inches="tight")
            pictures.append(Picture(path, "Each taxon's share of each sample's reads"))
        sections.append(
            Section(
                f"Samples {start + 1} to {start + len(wells[part])}",
                "A dot marks what a sample holds, and a frame what it was expected to hold. "
                "Flagged samples are red, blanks blue, and a failed sample's row is grey.",
                pictures,
                _overview(wells[part], assessor),
            )
        )
    return sections


def _overview(wells: Sequence[Well], assessor: Assessor) -> Table:
    rows = [
        (
            well.sample.id,
            well.sample.well,
            "blank" if well.sample.is_blank else well.sample.expected,
            well.reads,
            well.classified,
            "failed" if well.error else "; ".join(map(str, assessor.held(well))),
        )
        for well in wells
    ]
    return Table(["sample", "well", "expected", "reads", "classified", "holds"], rows)


def _taxa_to_show(wells: Sequence[Well], assessor: Assessor) -> list[Taxon]:
    """Those that a sample holds, then the others with the most reads; in order of name."""
    held = {finding.taxon for well in wells for finding in assessor.held(well)}
    reads: Counter[Taxon] = Counter()
    for well in wells:
        reads.update({finding.taxon: finding.reads for finding in well.findings})
    ranked = sorted(reads, key=lambda taxon: (taxon not in held, -reads[taxon], taxon.taxid))
    return sorted(ranked[:_TAXA_SHOWN], key=lambda taxon: taxon.name)


def _heat_map(
    wells: Sequence[Well], flags: Sequence[list[Flag]], taxa: list[Taxon], assessor: Assessor
) -> Figure:
    column_of = {taxon: column for column, taxon in enumerate(taxa)}
    shares = np.full((len(wells), len(taxa)), np.nan)
    width, height = len(taxa) * _CELL_INCHES * 1.4, len(wells) * _CELL_INCHES
    figure = Figure(figsize=(width, height), dpi=110)
    axes = figure.add_axes((0, 0, 1, 1))
    dots, frames = [], []
    for row, well in enumerate(wells):
        for finding in well.findings:
            if finding.taxon in column_of:
                shares[row, column_of[finding.taxon]] = 100 * finding.share
        dots += [(column_of[f.taxon], row) for f in assessor.held(well) if f.taxon in column_of]
        expected = assessor.expected_taxids(well)
        frames += [(c, row) for t, c in column_of.items() if assessor.is_within(t.taxid, expected)]
        if well.error:
            axes.axhspan(row - 0.5, row + 0.5, color="#cfd4db", linewidth=0)
    image = axes.imshow(shares, cmap="YlGnBu", norm=LogNorm(0.01, 100), aspect="auto")
    x, y = np.reshape(frames, (-1, 2)).T
    axes.scatter(x, y, s=110, c="none", marker="s", edgecolors="#f08c00")
    x, y = np.reshape(dots, (-1, 2)).T
    axes.scatter(x, y, s=16, c="white", edgecolors="black", linewidths=0.5)
    axes.set_xlim(-0.5, len(taxa) - 0.5)
    axes.set_ylim(len(wells) - 0.5, -0.5)

    axes.xaxis.tick_top()
    axes.tick_params(length=0, labelsize=8)
    names = [_label(taxon.name) for taxon in taxa]
    axes.set_xticks(range(len(taxa)), names, parse_math=False, rotation=50, ha="left")
    axes.set_yticks(range(len(wells)), [_label(w.sample.id) for w in wells], parse_math=False)
    for label, well, raised in zip(axes.get_yticklabels(), wells, flags, strict=True):
        if raised or well.sample.is_blank:
            label.set(color=_FLAGGED if raised else _BLANK, fontweight="bold")
    bar_height = 1.6 / height
    bar = figure.add_axes((1 + 0.25 / width, 1 - bar_height, 0.14 / width, bar_height))
    figure.colorbar(image, cax=bar, format="%g", label="% of reads").ax.tick_params(labelsize=8)
    return figure


def _label(text: str) -> str:
    """Long ids tend to differ at their ends."""
    half = _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[:half]}…{text[-half:]}"
