"""The table and the report's section of the families of enriched motifs, for `motif peaks`."""

from collections.abc import Sequence

from seqbits.analyses.analysis import Run
from seqbits.analyses.motif.logos import aligned_logos
from seqbits.formats.tables.delimited import write_table
from seqbits.formats.tables.powers_of_ten import format_power_of_ten
from seqbits.motifs import Motif
from seqbits.results.motif.discovery import PeakStudy
from seqbits.results.sections import Cell, Numeral, Section, Table
from seqbits.wording import listed

_IN_REPORT, _LOGOS_EACH = 10, 3
_COLUMNS = (
    *("family", "motif_id", "motif_alt_id", "offset", "strand"),
    *("ratio", "q-value", "central_q-value"),
)


def write_families(run: Run, study: PeakStudy) -> list[Section]:
    """Write the table, and return the report's section if there is one."""
    families = study.families
    enrichment = {row.motifs: row for row in study.enrichment.table}
    central = {row.motif: row for row in study.location.central}

    def figures(motif: Motif) -> tuple[float, Numeral, Numeral]:
        qvalues = enrichment[motif].log10_qvalues, central[motif].log10_qvalue
        overall, centrally = (Numeral(format_power_of_ten(qvalue)) for qvalue in qvalues)
        return round(enrichment[motif].ratios, 3), overall, centrally

    lines = []
    for number, family in enumerate(families, 1):
        placed = [
            (family.leader, 0, False),
            *((m.target, m.offset, m.reverse) for m in family.members),
        ]
        lines += [
            (number, motif.id, motif.name, offset, "-" if reverse else "+", *figures(motif))
            for motif, offset, reverse in placed
        ]
    write_table(run.folder / "families.tsv", _COLUMNS, lines)
    if not (run.report and families):
        return []
    rows: list[Sequence[Cell]] = []
    for number, family in enumerate(families[:_IN_REPORT], 1):
        shown = family.members[: _LOGOS_EACH - 1]
        logos = aligned_logos(run, family.leader, shown, f"aligned/family-{number}")
        for motif, logo in zip([family.leader, *shown.target], logos, strict=True):
            title = f"{number}: {listed(family.names)}" if motif is family.leader else None
            rows.append((title, motif.label, logo, *figures(motif)))
    return [
        Section(
            "Known motifs",
            "The enriched motifs of the library, in families of similar ones. The best few of each "
            "are drawn aligned, and families.tsv has them all.",
            table=Table(["family", "motif", "logo", "ratio", "q", "central q"], rows),
        )
    ]
