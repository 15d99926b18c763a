"""`kmers`: the counts of canonical k-mers (a k-mer and its reverse complement are one)."""

import numpy as np
from numpy.typing import NDArray

from seqbits.analyses.analysis import Analysis, Outcome, Role, Run
from seqbits.analyses.classify.kmer_table import KmerTableWriter
from seqbits.parameters.classify import KmerParameters
from seqbits.results.sections import Section, Table
from seqbits.wording import counted

_COMMONEST = 20


def _count(run: Run, options: KmerParameters) -> Outcome:
    records = []
    with (run.folder / "kmers.tsv").open("wb") as stream:
        writer = KmerTableWriter(stream, options)
        for vector in run.client.count_kmers(run.inputs["sequences"], options):
            kmers = int(vector.counts.sum())
            writer.write(vector, kmers)
            records.append((vector.name, kmers, int(np.count_nonzero(vector.counts))))
        writer.flush()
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
    order = _commonest(vector.counts, min(seen, _COMMONEST))
    columns = vector.kmers(order), vector.counts[order].tolist(), vector.frequencies[order].tolist()
    table = Table(("k-mer", "count", "frequency"), list(zip(*columns, strict=True)))
    summary = {"kmers": total, "distinct": seen, "possible": vector.counts.size}
    return Outcome(options, summary, [finding], (), [Section("Commonest k-mers", table=table)])


def _commonest(counts: NDArray[np.int64], most: int) -> NDArray[np.intp]:
    """The rows of the `most` highest counts, found without sorting millions of others."""
    rows = np.flatnonzero(counts >= np.partition(counts, -most)[-most])
    return rows[np.argsort(-counts[rows], kind="stable")[:most]]


KMERS = Analysis(
    name="kmers",
    title="K-mer frequencies",
    roles=(Role("sequences", "FASTA or FASTQ files, or - for standard input.", many=True),),
    options=KmerParameters,
    run=_count,
)
