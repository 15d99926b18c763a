"""A classified sample, drawn and tabulated."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from seqbits.report.findings import MOST_DRAWN, VERDICT_COLOURS, draw_findings
from seqbits.results.samples import REASON_MEANINGS, Abundance, Sample
from seqbits.results.sections import Picture, Section, Table

_KNOWN, _UNKNOWN, _TAXON = VERDICT_COLOURS["present"], "#c9ccd1", "#4f93c4"
_BARS = 30
_LABEL_LENGTH = 45


def sample_sections(sample: Sample, picture: Path) -> list[Section]:
    found = [row for row in sample.abundances if row.reads or row.genus_reads or row.depth]
    draw_sample(sample, picture)
    drawn = Picture(picture, "The unknown share of the sample, and each taxon's abundance")
    reasons = [(name, REASON_MEANINGS[name], n) for name, n in sample.reasons.items() if n]
    sections = [
        Section("Composition", pictures=[drawn]),
        _species(sample, found) if sample.panel.model == "genome" else _classes(sample, found),
        *_evidence(found, picture.with_name("findings.png")),
        Section("Reads without a full call", table=Table(("reason", "meaning", "reads"), reasons)),
    ]
    return [section for section in sections if not section.table or section.table.rows]


def draw_sample(sample: Sample, path: Path) -> None:
    rows = [row for row in sample.abundances if row.abundance]
    bars = 0.27 * max(min(len(rows), _BARS), 1)
    height = 2.1 + bars
    figure = Figure(figsize=(9, height))
    _draw_whole(figure.add_axes((0.03, 1 - 0.75 / height, 0.94, 0.3 / height)), sample)
    _draw_taxa(figure.add_axes((0.38, 0.55 / height, 0.59, bars / height)), rows, sample)
    figure.savefig(path, dpi=130, metadata={"Software": None}, pil_kwargs={"compress_level": 3})


def _draw_whole(axes: Axes, sample: Sample) -> None:
    of_genomes, unknown = sample.panel.model == "genome", sample.unknown_share
    known = ("from present species" if of_genomes else "at a lowest taxon") + f" {1 - unknown:.1%}"
    axes.barh(0, 1 - unknown, color=_KNOWN if of_genomes else _TAXON, label=known)
    axes.barh(0, unknown, left=1 - unknown, color=_UNKNOWN, label=f"unknown {unknown:.1%}")
    axes.set(xlim=(0, 1), yticks=[])
    whole = f"All {sample.bases:,} bases" if of_genomes else f"All {sample.reads:,} reads"
    axes.set_title(whole, loc="left", fontweight="bold", y=1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 0.8), frameon=False, handlelength=1)
    axes.spines[["top", "right", "left"]].set_visible(False)


def _draw_taxa(axes: Axes, rows: list[Abundance], sample: Sample) -> None:
    """On a logarithmic scale where a linear one would hide the minor taxa."""
    of_genomes, shown = sample.panel.model == "genome", rows[:_BARS]
    if not rows:
        nothing = "No species is present" if of_genomes else "No read was called at a lowest taxon"
        axes.text(0.2, 0.5, nothing, ha="center", color="#5a6675")
        axes.set_axis_off()
        return
    percents, places = [100 * row.abundance for row in shown], range(len(shown))
    bars = axes.barh(places, percents, color=_KNOWN if of_genomes else _TAXON)
    axes.bar_label(bars, [f"{percent:.3g}%" for percent in percents], padding=4, fontsize=8)
    names = [_shortened(row.taxon.name) for row in shown]
    axes.set_yticks(places, names, parse_math=False, style="italic")
    axes.set(xlim=(0, 1.12 * percents[0]), ylim=(len(shown) - 0.4, -0.6))
    if percents[0] > 30 * percents[-1]:
        axes.set_xlim(percents[-1] / 3, 2.5 * percents[0])
        axes.set_xscale("log")
        axes.minorticks_off()
    axes.xaxis.set_major_formatter("{x:g}%")
    axes.set_xlabel("Share of the present species" if of_genomes else "Share of the reads")
    title = "Abundance" + (f": {len(shown)} of {len(rows):,}" if len(rows) > _BARS else "")
    axes.set_title(title, loc="left", fontweight="bold", y=1)
    axes.spines[["top", "right"]].set_visible(False)


def _shortened(name: str) -> str:
    return name if len(name) <= _LABEL_LENGTH else name[: _LABEL_LENGTH - 1] + "…"


def _evidence(found: list[Abundance], path: Path) -> list[Section]:
    if not (rows := [row for row in found if row.coverage][:MOST_DRAWN]):
        return []
    draw_findings(rows, path)
    text = (
        "A genome that is there has reads all along its reference, and a shared gene or plasmid in "
        "a few places only. Most reads of a strain are to the right of the species line."
    )
    return [Section("Evidence", text, [Picture(path, "Each genome's coverage and identities")])]


def _species(sample: Sample, found: list[Abundance]) -> Section:
    def cells(row: Abundance) -> tuple[str | float | None, ...]:
        doubt = row.doubt and row.doubt.replace("_", " ")
        interval = row.identity_low and f"{row.identity_low:.1%} to {row.identity_high:.1%}"
        return (
            *(row.taxon.name, ": ".join(filter(None, [row.verdict, doubt]))),
            *(_percent(row.abundance), row.depth, _percent(row.identity), interval),
            *(row.breadth and round(row.breadth, 2), row.reads, _percent(sample.share(row))),
        )

    columns = "abundance %", "depth", "ANI %", "95% interval", "breadth", "reads", "% of bases"
    return Section(
        "Species",
        "Present: the sample holds a genome with an average nucleotide identity (ANI) of 95% or "
        "more to a reference. Relative: the reads are from something that only resembles the "
        "species. Abundance is a share of the cells of the present species; viruses and plasmids "
        "take none. A depth of 0 means that other genomes of the sample explain the reads.",
        table=Table(("species", "verdict", *columns), list(map(cells, found))),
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
