"""The results of ClassifyService as messages, none of them large."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from seqbits.results.samples import Abundance
from seqbits.sequences.packed import PackedReads
from seqbits.taxa import Taxon
from seqbits.v1 import classify_pb2 as pb
from seqbits.wire.messages import enum_number
from seqbits_classify.models.batches import Batch
from seqbits_classify.models.counting import Vector
from seqbits_classify.rpc.wire import in_batches, taxon_message
from seqbits_classify.sample.summary import Sample, Summary

_ROWS_PER_MESSAGE = 1000
_KMERS_PER_MESSAGE = 1 << 16

Reply = pb.ClassifyResponse


def taxa_replies(taxa: Sequence[Taxon]) -> Iterator[Reply]:
    for rows in in_batches(map(taxon_message, taxa), _ROWS_PER_MESSAGE):
        yield Reply(taxa=Reply.Taxa(rows=rows))


def calls_reply(batch: Batch, mates: Sequence[PackedReads], taxids: NDArray[np.int32]) -> Reply:
    """`taxids` has the taxid of each node."""
    calls = batch.calls
    columns = pb.ReadCalls(
        taxids=taxids[calls["node"]].tobytes(),
        confidences=calls["confidence"].astype("<f4").tobytes(),
        reasons=calls["reason"].astype(np.uint8).tobytes(),
        kmers=calls["keys"].astype("<i4").tobytes(),
        hits=calls["hits"].astype("<i4").tobytes(),
        lengths=np.column_stack([reads.lengths for reads in mates]).astype("<i4").tobytes(),
        lineages=b"" if batch.lineages is None else batch.lineages.tobytes(),
    )
    return Reply(calls=columns)


def sample_replies(sample: Sample, summary: Summary, taxa: Sequence[Taxon]) -> Iterator[Reply]:
    counts = (
        pb.CladeCount(taxid=taxon.taxid, reads=int(own), clade_reads=clade)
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


def running_reply(sample: Sample, summary: Summary) -> Reply:
    found = [row for row in summary.abundances if row.abundance or row.depth]
    rows = map(_abundance_message, found[:_ROWS_PER_MESSAGE])
    return Reply(
        running=Reply.Running(reads=sample.reads, unknown_share=summary.unknown_share, rows=rows)
    )


def _abundance_message(row: Abundance) -> pb.Abundance:
    fields = vars(row) | {
        "verdict": enum_number(pb.Verdict.DESCRIPTOR, row.verdict),
        "doubt": enum_number(pb.Doubt.DESCRIPTOR, row.doubt or "unspecified"),
        "kind": enum_number(pb.Kind.DESCRIPTOR, row.kind),
    }
    return pb.Abundance(taxid=fields.pop("taxon").taxid, **fields)


def kmer_replies(vectors: Iterable[Vector]) -> Iterator[pb.CountKmersResponse]:
    """Short records share a message, and a long vector takes several."""
    reply = pb.CountKmersResponse
    rows: list[pb.KmerCounts] = []
    waiting = counted = 0
    for vector in vectors:
        total, size = int(vector.counts.sum()), vector.kmers.size
        counted += total
        for start in range(0, max(size, 1), _KMERS_PER_MESSAGE):
            stop = min(start + _KMERS_PER_MESSAGE, size)
            rows.append(
                pb.KmerCounts(
                    name=vector.name,
                    total=total,
                    kmers=vector.kmers[start:stop].astype("<i4").tobytes(),
                    counts=vector.counts[start:stop].astype("<i8").tobytes(),
                    continued=stop < size,
                )
            )
            waiting += stop - start
            if waiting >= _KMERS_PER_MESSAGE or len(rows) >= _ROWS_PER_MESSAGE:
                yield reply(vectors=reply.Vectors(rows=rows))
                rows, waiting = [], 0
    if rows:
        yield reply(vectors=reply.Vectors(rows=rows))
    yield reply(summary=reply.Summary(kmers=counted))
