"""The tables and the plot of central enrichment and of spacings, for `motif peaks`."""

import math
from collections.abc import Sequence

from seqbits.analyses.analysis import Run
from seqbits.analyses.motif.logos import thumbnails
from seqbits.formats.tables.delimited import write_columns
from seqbits.formats.tables.powers_of_ten import format_power_of_ten
from seqbits.report.motif_plots import centrality_plot
from seqbits.results.motif.hits import SIGNIFICANT_QVALUE
from seqbits.results.sections import Numeral, Picture, Section, Table
from seqbits.results.tables import ResultRow, ResultTable

_PLOTTED, _SPACINGS_IN_REPORT = 6, 15
_SAME_PLACE = 4
"""Two second motifs whose middles are within this many bases are taken for one site."""
_SIDES, _STRANDS = {False: "upstream", True: "downstream"}, {False: "same", True: "opposite"}


def is_central(row: ResultRow) -> bool:
    return bool(row.log10_qvalue < math.log10(SIGNIFICANT_QVALUE))


def write_centrality(run: Run, central: ResultTable, notable: Sequence[ResultRow]) -> Section:
    """`notable` are the motifs that the report may show."""
    columns = central.columns()
    del columns["profile"]
    motifs, log10_pvalues = columns.pop("motif"), columns.pop("log10_pvalue").tolist()
    titled = {
        "motif_id": [motif.id for motif in motifs],
        "motif_alt_id": [motif.name for motif in motifs],
        **{name: columns.pop(name) for name in ("sites", "region_width", "central_sites")},
        "expected_sites": [round(sites, 2) for sites in columns.pop("expected_sites").tolist()],
        "p-value": map(format_power_of_ten, log10_pvalues),
        "q-value": map(format_power_of_ten, columns.pop("log10_qvalue")),
        "log10_p-value": [round(log10_pvalue, 3) for log10_pvalue in log10_pvalues],
    }
    write_columns(run.folder / "centrality.tsv", titled | columns)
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


def distinct_spacings(spacings: ResultTable) -> list[ResultRow]:
    """Keep the best spacing at each place, since similar motifs match the same site."""
    kept: list[ResultRow] = []
    for spacing in sorted(spacings, key=lambda spacing: spacing.log10_evalue):
        if len(kept) < _SPACINGS_IN_REPORT and not any(
            (other.primary, other.downstream) == (spacing.primary, spacing.downstream)
            and abs(_middle(other) - _middle(spacing)) <= _SAME_PLACE
            for other in kept
        ):
            kept.append(spacing)
    return kept


def write_spacings(run: Run, spacings: ResultTable) -> Section:
    columns = spacings.columns()
    seconds = columns.pop("second")
    titled = {
        "primary_id": [motif.id for motif in columns.pop("primary")],
        "second_id": [motif.id for motif in seconds],
        "second_alt_id": [motif.name for motif in seconds],
        "side": map(_SIDES.get, columns.pop("downstream")),
        "strand": map(_STRANDS.get, columns.pop("opposite")),
        "gap": columns.pop("gap"),
        "sites": columns.pop("sites"),
        "expected_sites": [round(sites, 2) for sites in columns.pop("expected_sites").tolist()],
        "p-value": map(format_power_of_ten, columns.pop("log10_pvalue")),
        "E-value": map(format_power_of_ten, columns.pop("log10_evalue")),
    }
    write_columns(run.folder / "spacings.tsv", titled | columns)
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


def spacing_finding(spacing: ResultRow) -> str:
    side, strand = _orientation(spacing)
    return (
        f"{spacing.second.label} prefers a gap of {spacing.gap} {side} of {spacing.primary.id}, on "
        f"the {strand} strand: {spacing.sites:,} sites, "
        f"E = {format_power_of_ten(spacing.log10_evalue)}."
    )


def _middle(spacing: ResultRow) -> float:
    return float(spacing.gap + spacing.second.width / 2)


def _orientation(spacing: ResultRow) -> tuple[str, str]:
    return _SIDES[spacing.downstream], _STRANDS[spacing.opposite]
