"""`compare`: what a query genome shares with a reference, and what only the query has."""

from collections.abc import Sequence

import numpy as np

from seqbits.analyses.analysis import Analysis, Outcome, Role, Run
from seqbits.formats.tracks.bed import write_ranges
from seqbits.formats.tracks.bigwig import write_bins
from seqbits.formats.tracks.paf import write_paf
from seqbits.parameters.repeats import GenomeComparisonParameters
from seqbits.results.repeats import STEP, Comparison
from seqbits.results.sections import Section
from seqbits.wording import counted

_FEW_SHARED = 0.15  # The ANI gets a warning if under this fraction of the smaller genome is shared.


def _run(run: Run, parameters: GenomeComparisonParameters) -> Outcome:
    found = run.client.compare_genomes(run.inputs["query"], run.inputs["reference"], parameters)
    write_paf(run.folder / "shared.paf", found)
    write_ranges(run.folder / "query_only.bed", list(found.lengths), found.query_only)
    write_bins(run.folder / "profile.bw", found.lengths, STEP, found.bits.values())

    only = int(np.sum(found.query_only["end"] - found.query_only["start"]))
    sections: Sequence[Section] = ()
    if run.report:
        from seqbits.report.comparison_report import comparison_sections

        names = (run.file(role).name for role in ("query", "reference"))
        sections = comparison_sections(run.folder, found, *names)
    return Outcome(
        parameters,
        summary={
            "query_bases": sum(found.lengths.values()),
            "reference_bases": sum(found.reference_lengths.values()),
            "sequenced_bases": found.sequenced_bases,
            "alignments": len(found.rows),
            "shared_bases": found.shared_bases,
            "query_only_bases": only,
            "aligned_fraction": found.aligned_fraction,
            "ani": found.ani,
        },
        findings=_findings(found, only),
        warnings=_warnings(found),
        sections=sections,
    )


def _findings(found: Comparison, only: int) -> list[str]:
    if found.aligned_fraction is None:
        return ["There is nothing to compare: no base of the query is A, C, G or T."]
    return [
        f"The reference has {found.aligned_fraction:.1%} of the query's "
        f"{found.sequenced_bases:,} bases, in {counted(len(found.rows), 'alignment')}.",
        *([f"Their average nucleotide identity (ANI) is {found.ani:.2%}."] if found.ani else []),
        f"Only the query has {only:,} bases, in {counted(len(found.query_only), 'range')}.",
    ]


def _warnings(found: Comparison) -> list[str]:
    smaller = min(found.sequenced_bases, sum(found.reference_lengths.values()))
    if found.ani and found.shared_bases < _FEW_SHARED * smaller:
        return ["So little is shared that the ANI describes conserved genes, and not the genomes."]
    return []


COMPARE = Analysis(
    name="compare",
    title="Genome comparison",
    roles=(
        Role("query", "The genome to describe, as a FASTA file."),
        Role("reference", "The genome to look for it in, as a FASTA file."),
    ),
    options=GenomeComparisonParameters,
    run=_run,
    plots="seqbits.report.comparison_report",
)
