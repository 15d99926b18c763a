"""`motif peaks`: new and known motifs, where they lie and what lies beside them."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from seqbits.analyses.analysis import Analysis, Outcome, Role, Run
from seqbits.analyses.motif import positions
from seqbits.analyses.motif.discover import write_discovery
from seqbits.analyses.motif.enrich import write_enrichment
from seqbits.analyses.motif.families import Family, families_of, write_families
from seqbits.analyses.motif.sequence_sets import CONTROL, GENOME, SEQUENCES, sets_of, with_readings
from seqbits.formats.motifs import read_motifs
from seqbits.formats.regions.peak_files import SUMMIT_WIDTH
from seqbits.formats.tables.powers_of_ten import format_power_of_ten
from seqbits.motifs import Motif, comparable
from seqbits.parameters.discovery import (
    CENTRAL_BASES,
    MAX_LENGTH,
    DiscoverParameters,
    EnrichParameters,
    LocateParameters,
    SequenceSetParameters,
)
from seqbits.results.discovery import CentralMotif
from seqbits.results.hits import SIGNIFICANT_QVALUE
from seqbits.wording import counted, listed

_FAMILIES_IN_FINDINGS, _SPACINGS_IN_FINDINGS = 3, 2


class PeaksOptions(SequenceSetParameters):
    motifs: int = Field(3, ge=1, le=25)
    """The most new motifs to report."""
    peak_width: int = Field(SUMMIT_WIDTH, ge=10, le=MAX_LENGTH)
    """Motifs are sought and counted in this many bases around each summit or middle."""


def _run(run: Run, options: PeaksOptions) -> Outcome:
    library = comparable(read_motifs(run.file("library")), "library")
    shared = options.model_dump(include=set(SequenceSetParameters.model_fields))
    wide = sets_of(run, max(CENTRAL_BASES, options.peak_width), options.seed, options.peak_width)
    cores, client = wide.centres(options.peak_width), run.client

    discovered = client.discover_motifs(cores, DiscoverParameters(**shared, motifs=options.motifs))
    new = write_discovery(run, discovered, library)
    enrichment = client.enrich_motifs(library, cores, EnrichParameters(**shared))
    enriched = enrichment.motifs[: write_enrichment(run, enrichment)]
    families = families_of(run, enriched, library)

    found = _apart_from(library, [found.motif for found in discovered.motifs])
    leaders = [family.leader for family in families]
    located = client.locate_motifs(
        [*found, *library], wide, LocateParameters(**shared), primaries=found or leaders[:1]
    )
    central = {row.motif.id: row for row in located.central}
    significant = list(filter(positions.is_central, located.central))
    spacings = positions.distinct_spacings(located.spacings)
    notable = [central[motif.id] for motif in [*found, *leaders]] or significant
    outcome = Outcome(
        parameters=options,
        summary={
            **new.summary,
            "enriched": len(enriched),
            "families": [[f.leader.id, *(m.target.id for m in f.members)] for f in families],
            "central": [row.motif.id for row in significant],
            "spacings": len(located.spacings),
        },
        findings=[
            *new.findings,
            *_family_findings(families, len(enriched), len(library)),
            _central_finding(significant),
            *map(positions.spacing_finding, spacings[:_SPACINGS_IN_FINDINGS]),
        ],
        warnings=new.warnings,
        sections=[
            *new.sections,
            *write_families(run, families, enrichment, central),
            positions.write_centrality(run, located.central, notable),
            positions.write_spacings(run, located.spacings),
        ],
    )
    return with_readings(outcome, *wide.readings)


def _apart_from(library: Sequence[Motif], found: Sequence[Motif]) -> list[Motif]:
    """A library of earlier discoveries may have a new motif's id."""
    taken = {motif.id for motif in library}
    return [replace(m, id=f"{m.id}-new") if m.id in taken else m for m in found]


def _family_findings(families: Sequence[Family], enriched: int, library: int) -> list[str]:
    return [
        f"{enriched:,} of {counted(library, 'known motif')} enriched at q < {SIGNIFICANT_QVALUE}, "
        f"in {counted(len(families), 'family', 'families')}.",
        *(
            f"Family {number}: {listed(family.names)}."
            for number, family in enumerate(families[:_FAMILIES_IN_FINDINGS], 1)
        ),
    ]


def _central_finding(significant: Sequence[CentralMotif]) -> str:
    if not significant:
        return "No motif is enriched at the centres."
    best = significant[0]
    return (
        f"The most central is {best.motif.label}: {best.central_sites:,} of {best.sites:,} best "
        f"sites in the middle {best.region_width} bases, {best.expected_sites:,.0f} expected, "
        f"q = {format_power_of_ten(best.log10_qvalue)}."
    )


MOTIF_PEAKS = Analysis(
    name="motif-peaks",
    title="Motifs in peaks",
    roles=(
        *(SEQUENCES, GENOME, CONTROL),
        Role("library", "Known motifs, such as JASPAR's, in any motif format."),
    ),
    options=PeaksOptions,
    run=_run,
    arguments=("sequences",),
)
