"""Frequency vectors of strand-invariant k-mers."""

from typing import TextIO

import numpy as np

from seqbits.analyses.analysis import Analysis, Outcome, Role, Run
from seqbits.formats.read_calls import as_cells
from seqbits.parameters.classify import KmerParameters
from seqbits.report.sections import Section, Table
from seqbits.report.wording import counted
from seqbits.samples import KmerVector

_COLUMNS = ("kmer", "reverse_complement", "count", "frequency")
_ROWS_AT_ONCE = 1 << 16
_COMMONEST = 20


def _count(run: Run, options: KmerParameters) -> Outcome:
    records = []
    with (run.folder / "kmers.tsv").open("w", encoding="utf-8", newline="") as stream:
        stream.write("\t".join(("sequence",) * options.each_record + _COLUMNS) + "\n")
        for vector in run.client.count_kmers(run.inputs["sequences"], options):
            _write_rows(stream, vector)
            records.append(
                (vector.name, int(vector.counts.sum()), int(np.count_nonzero(vector.counts)))
            )
    total = sum(kmers for _, kmers, _ in records)
    if options.each_record:
        finding = f"Counted {total:,} {options.k}-mers in {counted(len(records), 'record')}."
        section = Section("Records", table=Table(("record", "k-mers", "distinct"), records))
        return Outcome(options, {"kmers": total, "records": len(records)}, [finding], (), [section])

    [(_, _, seen)] = records
    finding = (
        f"Counted {total:,} {options.k}-mers: {seen:,} of the {vector.counts.size:,} possible "
        "ones, each taken together with its reverse complement."
    )
    order = np.argsort(-vector.counts, kind="stable")[: min(seen, _COMMONEST)]
    columns = vector.kmers(order), vector.counts[order].tolist(), vector.frequencies[order].tolist()
    table = Table(("k-mer", "count", "frequency"), list(zip(*columns, strict=True)))
    summary = {"kmers": total, "distinct": seen, "possible": vector.counts.size}
    return Outcome(options, summary, [finding], (), [Section("Commonest k-mers", table=table)])


def _write_rows(stream: TextIO, vector: KmerVector) -> None:
    """There are millions of rows but few different counts, so each count is formatted once."""
    lead = f"{as_cells([vector.name])[0]}\t" if vector.name else ""
    total = max(int(vector.counts.sum()), 1)
    for start in range(0, vector.counts.size, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        counts = vector.counts[rows].tolist()
        endings = {count: f"{count}\t{count / total}\n" for count in set(counts)}
        cells = zip(vector.kmers(rows), vector.kmers(rows, reverse=True), counts, strict=True)
        stream.write("".join([f"{lead}{kmer}\t{other}\t{endings[n]}" for kmer, other, n in cells]))


KMERS = Analysis(
    name="kmers",
    title="K-mer frequencies",
    part="classify",
    roles=(Role("sequences", many=True),),
    options=KmerParameters,
    run=_count,
)
