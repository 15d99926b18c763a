"""`motif compare`: which motifs of a library resemble each query."""

from collections.abc import Sequence
from itertools import groupby

from seqbits.analyses.analysis import Analysis, Outcome, Role, Run
from seqbits.analyses.motif.logos import aligned_logos
from seqbits.formats.motifs import read_motifs
from seqbits.formats.tables.delimited import write_table
from seqbits.parameters.motif import CompareParameters
from seqbits.results.hits import SIGNIFICANT_QVALUE
from seqbits.results.motifs import Match
from seqbits.results.sections import Cell, Section, Table
from seqbits.wording import counted

_COLUMNS = (
    *("query_id", "target_id", "offset", "strand", "p-value", "q-value", "overlap"),
    *("query_name", "target_name", "query_consensus", "target_consensus"),
)
_QUERIES_IN_FINDINGS = 5
_ROWS_IN_REPORT = 100
_MAX_ROWS_PER_QUERY = 10
_SMALL_LIBRARY = 50
_COMPLEMENTS = str.maketrans("ACGTMKRYVBHD", "TGCAKMYRBVDH")


def _run(run: Run, options: CompareParameters) -> Outcome:
    queries, library = read_motifs(run.file("motifs")), read_motifs(run.file("library"))
    matches = run.client.compare_motifs(queries, library, options)
    write_table(run.folder / "matches.tsv", _COLUMNS, map(_row, matches))
    by_query = [list(own) for _, own in groupby(matches, lambda match: match.query)]
    named = sum(own[0].qvalue < SIGNIFICANT_QVALUE for own in by_query)
    warnings = []
    if len(library) < _SMALL_LIBRARY:
        warnings.append(
            f"The null distribution comes from the library's own columns, so with only "
            f"{counted(len(library), 'motif')} the p-values are rough."
        )
    return Outcome(
        parameters=options,
        summary={
            "queries": len(queries),
            "library": len(library),
            "matches": len(matches),
            "queries_with_significant_match": named,
        },
        findings=[
            f"{named:,} of {counted(len(queries), 'motif')} matched the library of "
            f"{len(library):,} at q < {SIGNIFICANT_QVALUE}.",
            *(_finding(own[0]) for own in by_query[:_QUERIES_IN_FINDINGS]),
        ],
        warnings=warnings,
        sections=[_section(run, by_query)] if run.report and matches else [],
    )


def _row(match: Match) -> list[object]:
    query, target = match.query, match.target
    consensus = (
        target.consensus.translate(_COMPLEMENTS)[::-1] if match.reverse else target.consensus
    )
    return [
        *(query.id, target.id, match.offset, _strand(match)),
        *(f"{match.pvalue:.3g}", f"{match.qvalue:.3g}", match.overlap),
        *(query.name, target.name, query.consensus, consensus),
    ]


def _strand(match: Match) -> str:
    return "-" if match.reverse else "+"


def _finding(best: Match) -> str:
    return f"{best.query.id} is nearest to {best.target.label} (q = {best.qvalue:.2g})."


def _section(run: Run, by_query: Sequence[Sequence[Match]]) -> Section:
    # A query takes a row of its own, and at least one for its matches.
    by_query = by_query[: _ROWS_IN_REPORT // 2]
    each = min(_MAX_ROWS_PER_QUERY, _ROWS_IN_REPORT // len(by_query) - 1)
    rows: list[Sequence[Cell]] = []
    for number, own in enumerate(by_query, 1):
        query, shown = own[0].query, own[:each]
        logo, *logos = aligned_logos(run, query, shown, f"logos/{number}")
        rows.append((query.label, None, logo, None, None, None, None))
        rows += [
            (None, m.target.label, logo, _strand(m), m.offset, m.pvalue, m.qvalue)
            for m, logo in zip(shown, logos, strict=True)
        ]
    return Section(
        "Best matches",
        "Each query is followed by its targets, drawn aligned with it. matches.tsv has every "
        "match.",
        table=Table(["query", "target", "logo", "strand", "offset", "p", "q"], rows),
    )


MOTIF_COMPARE = Analysis(
    name="motif-compare",
    title="Motif comparison",
    roles=(
        Role("motifs", "The motifs to look up, in any motif format."),
        Role("library", "Known motifs, such as JASPAR's."),
    ),
    options=CompareParameters,
    run=_run,
)
