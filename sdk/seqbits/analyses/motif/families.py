"""Enriched motifs grouped by likeness, since the factors of one family rise together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from seqbits.analyses.analysis import Run
from seqbits.analyses.motif.logos import aligned_logos
from seqbits.formats.tables.delimited import write_table
from seqbits.formats.tables.powers_of_ten import format_power_of_ten
from seqbits.motifs import Motif
from seqbits.parameters.motif import CompareParameters
from seqbits.results.discovery import CentralMotif, EnrichResult
from seqbits.results.motifs import Match
from seqbits.results.sections import Cell, Numeral, Section, Table
from seqbits.wording import listed

_ALIKE = CompareParameters(qvalue=0.02)
_IN_REPORT, _LOGOS_EACH = 10, 3
_COLUMNS = (
    *("family", "motif_id", "motif_alt_id", "offset", "strand"),
    *("ratio", "q-value", "central_q-value"),
)


@dataclass(frozen=True)
class Family:
    leader: Motif
    """The most enriched of its motifs."""
    members: list[Match] = field(default_factory=list)
    """The others, as targets of the leader, most enriched first."""

    @property
    def names(self) -> list[str]:
        motifs = [self.leader, *(match.target for match in self.members)]
        return list(dict.fromkeys(motif.name or motif.id for motif in motifs))


def families_of(run: Run, enriched: Sequence[Motif], library: Sequence[Motif]) -> list[Family]:
    """From the most enriched down, a motif joins the first family whose leader resembles it."""
    matches = run.client.compare_motifs(enriched, library, _ALIKE) if enriched else []
    alike = {(match.query.id, match.target.id): match for match in matches}
    families: list[Family] = []
    for motif in enriched:
        for family in families:
            if match := alike.get((family.leader.id, motif.id)):
                family.members.append(match)
                break
        else:
            families.append(Family(motif))
    return families


def write_families(
    run: Run, families: Sequence[Family], result: EnrichResult, central: Mapping[str, CentralMotif]
) -> list[Section]:
    """Write the table, and return the report's section if there is one."""
    places = {motif.id: row for row, motif in enumerate(result.motifs)}

    def figures(motif: Motif) -> tuple[float, Numeral, Numeral]:
        row = places[motif.id]
        qvalues = result.log10_qvalues[row], central[motif.id].log10_qvalue
        overall, centrally = (Numeral(format_power_of_ten(qvalue)) for qvalue in qvalues)
        return round(float(result.ratios[row]), 3), overall, centrally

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
        for motif, logo in zip([family.leader, *(m.target for m in shown)], logos, strict=True):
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
