"""A classified sample, drawn and tabulated."""

from collections import Counter
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from seqbits.results.samples import REASON_MEANINGS, Abundance, Sample
from seqbits.results.sections import Picture, Section, Table

_DEPTHS = {
    "species": "#14507a",
    "genus": "#4f93c4",
    "higher rank": "#b3d1e8",
    "unclassified": "#c9ccd1",
}
_VERDICTS = {"present": "#1b8a5a", "relative": "#e0962a", "undetermined": "#8a93a0"}
_BARS = 15
_LABEL_LENGTH = 45


def sample_sections(sample: Sample, picture: Path) -> list[Section]:
    found = [row for row in sample.abundances if row.reads or row.genus_reads]
    draw_sample(sample, found, picture)
    drawn = Picture(picture, "The share of reads called at each rank, and the reads of each taxon")
    reasons = [(name, REASON_MEANINGS[name], n) for name, n in sample.reasons.items() if n]
    sections = [
        Section("Composition", pictures=[drawn]),
        _species(sample, found) if sample.panel.model == "genome" else _classes(sample, found),
        Section("Reads without a full call", table=Table(("reason", "meaning", "reads"), reasons)),
    ]
    return [section for section in sections if not section.table or section.table.rows]


def draw_sample(sample: Sample, found: list[Abundance], path: Path) -> None:
    # What is present gets a bar even if many relatives of other species have more reads.
    ranked = enumerate(sorted(found, key=_reads, reverse=True))
    rows = [row for place, row in ranked if place < _BARS or row.verdict == "present"][: 2 * _BARS]
    bars_height = 0.27 * max(len(rows), 2)
    figure = Figure(figsize=(9, 2.5 + bars_height), layout="constrained")
    grid = figure.add_gridspec(2, 1, height_ratios=[1.35, 1.15 + bars_height])
    whole, taxa = (figure.add_subfigure(grid[row]) for row in range(2))
    _draw_depths(whole.subplots(), sample)
    _draw_taxa(taxa.subplots(), rows, len(found), verdicts=sample.panel.model == "genome")
    figure.savefig(path, dpi=130, metadata={"Software": None})


def _reads(row: Abundance) -> int:
    return row.reads + row.genus_reads


def _draw_depths(axes: Axes, sample: Sample) -> None:
    reads = Counter({"unclassified": sample.unclassified})
    for taxid, count in sample.counts.items():
        ranks = {taxon.rank for taxon in sample.lineage(taxid)}
        reads[next((rank for rank in _DEPTHS if rank in ranks), "higher rank")] += count.reads
    left = 0.0
    for depth, colour in _DEPTHS.items():
        if reads[depth] or depth == "unclassified":
            share = reads[depth] / max(sample.reads, 1)
            axes.barh(0, share, left=left, color=colour, label=f"{depth} {share:.1%}")
            left += share
    axes.set(xlim=(0, 1), yticks=[])
    axes.set_title(f"All {sample.reads:,} reads", loc="left", fontweight="bold")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(
        ncols=4,
        loc="lower right",
        bbox_to_anchor=(1, 0.95),
        frameon=False,
        columnspacing=1,
        handlelength=1,
    )
    axes.spines[["top", "right", "left"]].set_visible(False)


def _draw_taxa(axes: Axes, rows: list[Abundance], found: int, *, verdicts: bool) -> None:
    if not rows:
        axes.text(0.5, 0.5, "No read was called at a lowest taxon", ha="center", color="#5a6675")
        axes.set_axis_off()
        return
    places, own = range(len(rows)), [row.reads for row in rows]
    colours = [_VERDICTS[row.verdict] if verdicts else _DEPTHS["genus"] for row in rows]
    axes.barh(places, own, color=colours)
    ends = axes.barh(places, [row.genus_reads for row in rows], left=own, color=colours, alpha=0.4)
    axes.bar_label(ends, list(map(_note, rows)), padding=4, fontsize=8, color="#3c4654")
    axes.set_yticks(
        places, [_shortened(row.taxon.name) for row in rows], parse_math=False, style="italic"
    )
    axes.set(xlim=(0, 1.55 * _reads(rows[0])), ylim=(max(len(rows), 2) - 0.4, -0.6))
    axes.set_xlabel("Reads called at the species; paler: at its genus" if verdicts else "Reads")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    title = "Species" if verdicts else "Taxa"
    axes.set_title(
        title + (f": {len(rows)} of {found:,}" if found > len(rows) else ""),
        loc="left",
        fontweight="bold",
    )
    if verdicts:
        keys = [Patch(color=colour, label=verdict) for verdict, colour in _VERDICTS.items()]
        axes.legend(
            handles=keys,
            ncols=3,
            loc="lower right",
            bbox_to_anchor=(1, 1),
            borderaxespad=0,
            frameon=False,
            columnspacing=1,
            handlelength=1,
        )
    axes.spines[["top", "right"]].set_visible(False)


def _note(row: Abundance) -> str:
    identity = f"{row.identity:.1%} identical" if row.identity else None
    return " · ".join(filter(None, [f"{row.reads:,}", identity, _doubt(row)]))


def _doubt(row: Abundance) -> str | None:
    return row.doubt and row.doubt.replace("_", " ")


def _shortened(name: str) -> str:
    return name if len(name) <= _LABEL_LENGTH else name[: _LABEL_LENGTH - 1] + "…"


def _species(sample: Sample, found: list[Abundance]) -> Section:
    return Section(
        "Species",
        "Present: enough reads, nearly identical to a reference and spread over it. Relative: the "
        "reads are from something that only resembles the species. Abundance is a species' share "
        "of the depth of all species listed, so it allows for genome length and leaves out the "
        "reads that no species got.",
        table=Table(
            ("species", "call", "reads", "% of all reads", "abundance %", "identity %", "breadth"),
            [
                (
                    *(row.taxon.name, ": ".join(filter(None, [row.verdict, _doubt(row)]))),
                    *(row.reads, _percent(row.reads / sample.reads)),
                    *(_percent(row.abundance), _percent(row.identity)),
                    None if row.breadth is None else round(row.breadth, 2),
                )
                for row in found
            ],
        ),
    )


def _classes(sample: Sample, found: list[Abundance]) -> Section:
    return Section(
        "Taxa",
        "Abundance is a share of the reads that were called at one of the panel's lowest taxa.",
        table=Table(
            ("taxon", "rank", "reads", "% of all reads", "abundance %"),
            [
                (
                    r.taxon.name,
                    r.taxon.rank,
                    r.reads,
                    *map(_percent, (r.reads / sample.reads, r.abundance)),
                )
                for r in found
            ],
        ),
    )


def _percent(share: float | None) -> float | None:
    return None if share is None else 100 * share
