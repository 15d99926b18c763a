"""`motif enrich`: which known motifs are over-represented."""

import math
from collections.abc import Iterator

from seqbits.analyses.analysis import Analysis, Outcome, Role, Run
from seqbits.analyses.motif.logos import thumbnails
from seqbits.analyses.motif.sequence_sets import (
    CONTROL,
    GENOME,
    SEQUENCES,
    PeakWidth,
    compared_with,
    sets_of,
    summary_of,
    warnings_about,
    with_readings,
)
from seqbits.formats.motifs import read_motifs
from seqbits.formats.tables.delimited import write_table
from seqbits.formats.tables.powers_of_ten import format_power_of_ten
from seqbits.parameters.discovery import EnrichParameters
from seqbits.results.discovery import EnrichResult
from seqbits.results.hits import SIGNIFICANT_QVALUE
from seqbits.results.sections import Numeral, Section, Table
from seqbits.wording import counted

_COLUMNS = (
    *("motif_id", "motif_alt_id", "hits", "sequences", "shuffled_hits"),
    *("control_hits", "control_sequences", "expected_hits", "ratio", "p-value", "q-value"),
    *("log10_p-value", "min_score", "consensus"),
)
_IN_FINDINGS = 5
_IN_REPORT = 20


class EnrichOptions(PeakWidth, EnrichParameters):
    pass


def _run(run: Run, options: EnrichOptions) -> Outcome:
    motifs = read_motifs(run.file("motifs"))
    sets = sets_of(run, options.peak_width, options.seed)
    result = run.client.enrich_motifs(motifs, sets, options)
    enriched = write_enrichment(run, result)
    best = range(min(enriched, _IN_FINDINGS))
    outcome = Outcome(
        parameters=options,
        summary={
            "motifs": len(result.motifs),
            "enriched": enriched,
            "best": [result.motifs[row].id for row in best],
            **summary_of(result.sets),
        },
        findings=[
            f"{enriched:,} of {counted(len(result.motifs), 'motif')} enriched at q < "
            f"{SIGNIFICANT_QVALUE} in {counted(result.sets.input.sequences, 'sequence')}, "
            f"against {compared_with(result.sets)}.",
            *(_finding(result, row) for row in best),
        ],
        warnings=warnings_about(result.sets),
        sections=[_section(run, result, enriched)] if run.report and enriched else [],
    )
    return with_readings(outcome, *sets.readings)


def write_enrichment(run: Run, result: EnrichResult) -> int:
    """Write the table, and return how many motifs are enriched."""
    write_table(run.folder / "enrichment.tsv", _COLUMNS, _rows(result))
    return int((result.log10_qvalues < math.log10(SIGNIFICANT_QVALUE)).sum())


def _rows(result: EnrichResult) -> Iterator[list[object]]:
    tested, control = result.sets.input.tested_sequences, result.sets.control
    for row, motif in enumerate(result.motifs):
        yield [
            *(motif.id, motif.name, result.hits[row], tested, round(result.shuffled_hits[row], 2)),
            *((result.control_hits[row], control.tested_sequences) if control else (None, None)),
            *(round(result.expected_hits[row], 2), round(result.ratios[row], 3)),
            *map(format_power_of_ten, (result.log10_pvalues[row], result.log10_qvalues[row])),
            *(round(result.log10_pvalues[row], 3), result.scores[row], motif.consensus),
        ]


def _finding(result: EnrichResult, row: int) -> str:
    return (
        f"{result.motifs[row].label}: in {counted(int(result.hits[row]), 'sequence')}, "
        f"{result.expected_hits[row]:,.0f} expected, "
        f"q = {format_power_of_ten(result.log10_qvalues[row])}."
    )


def _section(run: Run, result: EnrichResult, enriched: int) -> Section:
    shown = result.motifs[: min(enriched, _IN_REPORT)]
    logos = thumbnails(run, shown)
    rows = [
        (
            *(motif.label, logos[motif.id], int(result.hits[row])),
            *(float(result.expected_hits[row]), float(result.ratios[row])),
            Numeral(format_power_of_ten(result.log10_qvalues[row])),
        )
        for row, motif in enumerate(shown)
    ]
    return Section(
        "The most enriched motifs",
        f"The sequences were tested against {compared_with(result.sets)}. Factors of one family "
        "have similar motifs, so they rank together. enrichment.tsv has them all.",
        table=Table(["motif", "logo", "sequences with a site", "expected", "ratio", "q"], rows),
    )


MOTIF_ENRICH = Analysis(
    name="motif-enrich",
    title="Motif enrichment",
    roles=(
        Role("motifs", "The motifs to test, such as JASPAR's, in any motif format."),
        *(SEQUENCES, GENOME, CONTROL),
    ),
    options=EnrichOptions,
    run=_run,
)
