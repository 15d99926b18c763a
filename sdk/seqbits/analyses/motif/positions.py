"""The tables and the plot of central enrichment and of spacings, for `motif peaks`."""

import math
from collections.abc import Sequence

from seqbits.analyses.analysis import Run
from seqbits.analyses.motif.logos import thumbnails
from seqbits.formats.tables.delimited import write_table
from seqbits.formats.tables.powers_of_ten import format_power_of_ten
from seqbits.report.motif_plots import centrality_plot
from seqbits.results.discovery import CentralMotif, Spacing
from seqbits.results.hits import SIGNIFICANT_QVALUE
from seqbits.results.sections import Numeral, Picture, Section, Table

_CENTRAL_COLUMNS = (
    *("motif_id", "motif_alt_id", "sites", "region_width", "central_sites", "expected_sites"),
    *("p-value", "q-value", "log10_p-value"),
)
_SPACING_COLUMNS = (
    *("primary_id", "second_id", "second_alt_id", "side", "strand", "gap"),
    *("sites", "expected_sites", "p-value", "E-value"),
)
_PLOTTED, _SPACINGS_IN_REPORT = 6, 15
_SAME_PLACE = 4


def is_central(row: CentralMotif) -> bool:
    return row.log10_qvalue < math.log10(SIGNIFICANT_QVALUE)


def write_centrality(
    run: Run, rows: Sequence[CentralMotif], notable: Sequence[CentralMotif]
) -> Section:
    """`notable` are the motifs that the report may show."""
    lines = (
        (
            *(row.motif.id, row.motif.name, row.sites, row.region_width, row.central_sites),
            round(row.expected_sites, 2),
            *map(format_power_of_ten, (row.log10_pvalue, row.log10_qvalue)),
            round(row.log10_pvalue, 3),
        )
        for row in rows
    )
    write_table(run.folder / "centrality.tsv", _CENTRAL_COLUMNS, lines)
    shown = sorted(filter(is_central, notable), key=lambda row: row.log10_pvalue)[:_PLOTTED]
    profiles = {row.motif.label: row.profile for row in shown if row.profile is not None}
    pictures = []
    if run.report and profiles:
        path = run.folder / "centrality.svg"
        path.write_text(centrality_plot(profiles), encoding="utf-8")
        pictures.append(Picture(path, "Where each motif's best sites lie"))
    table = [
        (
            *(row.motif.label, row.sites, row.region_width, row.central_sites, row.expected_sites),
            Numeral(format_power_of_ten(row.log10_qvalue)),
        )
        for row in shown
    ]
    return Section(
        "Central enrichment",
        "A factor that binds the DNA itself has its sites in a narrow region at the summits. Those "
        "of its partners spread wider." + ("" if shown else " No motif here is central."),
        pictures,
        Table(["motif", "sites", "central region", "sites in it", "expected", "q"], table),
    )


def distinct_spacings(spacings: Sequence[Spacing]) -> list[Spacing]:
    """Best first. Similar motifs find one site again, so only the best at each place is kept."""
    kept: list[Spacing] = []
    for spacing in sorted(spacings, key=lambda spacing: spacing.log10_evalue):
        if len(kept) < _SPACINGS_IN_REPORT and not any(
            (other.primary, other.downstream) == (spacing.primary, spacing.downstream)
            and abs(_middle(other) - _middle(spacing)) <= _SAME_PLACE
            for other in kept
        ):
            kept.append(spacing)
    return kept


def write_spacings(run: Run, spacings: Sequence[Spacing]) -> Section:
    lines = (
        (
            *(s.primary.id, s.second.id, s.second.name, *_orientation(s), s.gap, s.sites),
            round(s.expected_sites, 2),
            *map(format_power_of_ten, (s.log10_pvalue, s.log10_evalue)),
        )
        for s in spacings
    )
    write_table(run.folder / "spacings.tsv", _SPACING_COLUMNS, lines)
    shown = distinct_spacings(spacings) if run.report else []
    logos = thumbnails(run, (spacing.second for spacing in shown), "aligned/spacings")
    rows = [
        (
            *(s.primary.id, s.second.label, logos[s.second.id], *_orientation(s), s.gap, s.sites),
            Numeral(format_power_of_ten(s.log10_evalue)),
        )
        for s in shown
    ]
    return Section(
        "Spacings",
        "A second motif at a fixed gap and strand from the first suggests two factors that bind "
        "together, or one longer site." + ("" if shown else " No spacing here is significant."),
        table=Table(["first", "second", "logo", "side", "strand", "gap", "sites", "E"], rows),
    )


def spacing_finding(spacing: Spacing) -> str:
    side, strand = _orientation(spacing)
    return (
        f"{spacing.second.label} prefers a gap of {spacing.gap} {side} of {spacing.primary.id}, on "
        f"the {strand} strand: {spacing.sites:,} sites, "
        f"E = {format_power_of_ten(spacing.log10_evalue)}."
    )


def _middle(spacing: Spacing) -> float:
    return spacing.gap + spacing.second.width / 2


def _orientation(spacing: Spacing) -> tuple[str, str]:
    side = "downstream" if spacing.downstream else "upstream"
    return side, "opposite" if spacing.opposite else "same"
