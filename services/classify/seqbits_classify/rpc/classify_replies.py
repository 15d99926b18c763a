"""The results of ClassifyService as messages, none of them large."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from seqbits.results.samples import READ_CALL, Abundance, CladeCount, KmerVector
from seqbits.results.tables import columns_with
from seqbits.sequences.packed import PackedReads
from seqbits.taxa import Taxon
from seqbits.v1 import classify_pb2 as pb
from seqbits.wire.columns import to_columns, to_row
from seqbits.wire.doubts import NUMBER_OF_DOUBT
from seqbits_classify.models.batches import CalledReads
from seqbits_classify.rpc.wire import in_batches, taxon_message
from seqbits_classify.sample.summary import SampleEstimate, SampleTally

_ROWS_PER_MESSAGE = 1000
_KMERS_PER_MESSAGE = 1 << 16

Reply = pb.ClassifyResponse


def taxa_replies(taxa: Sequence[Taxon]) -> Iterator[Reply]:
    for rows in in_batches(map(taxon_message, taxa), _ROWS_PER_MESSAGE):
        yield Reply(taxa=Reply.Taxa(rows=rows))


def calls_reply(
    batch: CalledReads, mates: Sequence[PackedReads], taxids: NDArray[np.int32]
) -> Reply:
    """`taxids` has the taxid of each node."""
    calls = batch.calls
    columns = columns_with(
        READ_CALL,
        taxids=taxids[calls["node"]],
        confidences=calls["confidence"],
        reasons=calls["reason"],
        kmers=calls["keys"],
        hits=calls["hits"],
        lengths=np.column_stack([reads.lengths for reads in mates]),
        lineages=[] if batch.lineages is None else batch.lineages,
    )
    return Reply(calls=to_columns(pb.ReadCalls, columns))


def sample_replies(
    sample: SampleTally, summary: SampleEstimate, taxa: Sequence[Taxon]
) -> Iterator[Reply]:
    counts = (
        to_row(pb.CladeCount, CladeCount(own, clade), taxid=taxon.taxid)
        for taxon, own, clade in zip(taxa, sample.node_reads, sample.clade_reads(), strict=True)
        if clade
    )
    for count_rows in in_batches(counts, _ROWS_PER_MESSAGE):
        yield Reply(counts=Reply.Counts(rows=count_rows))

    for rows in in_batches(map(_abundance_message, summary.abundances), _ROWS_PER_MESSAGE):
        yield Reply(abundances=Reply.Abundances(rows=rows))

    yield Reply(
        summary=Reply.Summary(
            reads=sample.reads,
            classified=sample.classified,
            bases=sample.bases,
            classified_bases=sample.classified_bases,
            unknown_share=summary.unknown_share,
            reasons=[
                Reply.ReasonCount(reason=r, reads=sample.reasons[r]) for r in pb.Reason.values()
            ],
            error_rate=summary.error_rate,
            warnings=summary.warnings,
        )
    )


def running_reply(sample: SampleTally, summary: SampleEstimate) -> Reply:
    found = [row for row in summary.abundances if row.abundance or row.depth]
    rows = map(_abundance_message, found[:_ROWS_PER_MESSAGE])
    return Reply(
        running=Reply.Running(reads=sample.reads, unknown_share=summary.unknown_share, rows=rows)
    )


def _abundance_message(row: Abundance) -> pb.Abundance:
    doubt = NUMBER_OF_DOUBT[row.doubt] if row.doubt else None
    return to_row(pb.Abundance, row, taxid=row.taxon.taxid, doubt=doubt)


def kmer_replies(vectors: Iterable[KmerVector]) -> Iterator[pb.CountKmersResponse]:
    """Short records share a message, and a long vector takes several."""
    reply = pb.CountKmersResponse
    rows: list[pb.KmerCounts] = []
    waiting = counted = 0
    for vector in vectors:
        total, size = int(vector.counts.sum()), vector.counts.size
        counted += total
        for start in range(0, max(size, 1), _KMERS_PER_MESSAGE):
            stop = min(start + _KMERS_PER_MESSAGE, size)
            part = vector.columns
            if size > _KMERS_PER_MESSAGE:
                part = {name: column[start:stop] for name, column in part.items()}
            rows.append(
                to_columns(
                    pb.KmerCounts, part, name=vector.name, total=total, continued=stop < size
                )
            )
            waiting += stop - start
            if waiting >= _KMERS_PER_MESSAGE or len(rows) >= _ROWS_PER_MESSAGE:
                yield reply(vectors=reply.Vectors(rows=rows))
                rows, waiting = [], 0
    if rows:
        yield reply(vectors=reply.Vectors(rows=rows))
    yield reply(summary=reply.Summary(kmers=counted))
