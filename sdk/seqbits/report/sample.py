"""A classified sample, drawn and tabulated."""

from pathlib import Path

from seqbits.report.composition import draw_sample
from seqbits.report.findings import MOST_DRAWN, draw_findings
from seqbits.results.samples import REASON_MEANINGS, Abundance, Sample
from seqbits.results.sections import Picture, Section, Table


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
