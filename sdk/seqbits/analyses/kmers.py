"""Frequency vectors of strand-invariant k-mers."""

from collections.abc import Iterator

import numpy as np

from seqbits.analyses.analysis import Analysis, Outcome, Role, Run
from seqbits.formats.tables import write_table
from seqbits.parameters.classify import KmerParameters
from seqbits.report.sections import Section, Table
from seqbits.report.wording import counted
from seqbits.samples import KmerVector

_COLUMNS = ("kmer", "reverse_complement", "count", "frequency")
_COMPLEMENT = str.maketrans("ACGT", "TGCA")
_ROWS_AT_ONCE = 1 << 16
_COMMONEST = 20


def _count(run: Run, options: KmerParameters) -> Outcome:
    vectors = run.client.count_kmers(run.inputs["sequences"], options)
    if options.each_record:
        totals: list[tuple[str, int, int]] = []

        def rows() -> Iterator[tuple[object, ...]]:
            for vector in vectors:
                totals.append((vector.name, int(vector.counts.sum()), vector.counts.size))
                yield from ((vector.name, *row) for row in _rows(vector))

        write_table(run.folder / "kmers.tsv", ("sequence", *_COLUMNS), rows())
        total = sum(kmers for _, kmers, _ in totals)
        finding = f"Counted {total:,} {options.k}-mers in {counted(len(totals), 'record')}."
        section = Section("Records", table=Table(("record", "k-mers", "distinct"), totals))
        return Outcome(options, {"kmers": total, "records": len(totals)}, [finding], (), [section])

    [vector] = vectors
    write_table(run.folder / "kmers.tsv", _COLUMNS, _rows(vector))
    total, seen = int(vector.counts.sum()), int(np.count_nonzero(vector.counts))
    finding = (
        f"Counted {total:,} {options.k}-mers: {seen:,} of the {vector.counts.size:,} possible "
        "ones, each taken together with its reverse complement."
    )
    order = np.argsort(-vector.counts, kind="stable")[: min(seen, _COMMONEST)]
    columns = vector.kmers(order), vector.counts[order].tolist(), vector.frequencies[order].tolist()
    table = Table(("k-mer", "count", "frequency"), list(zip(*columns, strict=True)))
    summary = {"kmers": total, "distinct": seen, "possible": vector.counts.size}
    return Outcome(options, summary, [finding], (), [Section("Commonest k-mers", table=table)])


def _rows(vector: KmerVector) -> Iterator[tuple[str, str, int, float]]:
    frequencies = vector.frequencies
    for start in range(0, vector.counts.size, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        kmers = vector.kmers(rows)
        reverses = (kmer.translate(_COMPLEMENT)[::-1] for kmer in kmers)
        yield from zip(
            kmers, reverses, vector.counts[rows].tolist(), frequencies[rows].tolist(), strict=True
        )


KMERS = Analysis(
    name="kmers",
    title="K-mer frequencies",
    part="classify",
    roles=(Role("sequences", many=True),),
    options=KmerParameters,
    run=_count,
)
