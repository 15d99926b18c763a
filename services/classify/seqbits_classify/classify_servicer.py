"""ClassifyService: messages to domain calls, and back."""

from collections.abc import Iterable, Iterator
from itertools import count

import grpc
import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.messages import chunk_of, chunks_of, from_message, to_message
from seqbits.parameters.classify import (
    MAX_MATE_LENGTH,
    MAX_READ_LENGTH,
    ClassifyParameters,
    KmerParameters,
)
from seqbits.sequences import CHUNK_RECORDS, Chunk, Records, whole_records
from seqbits.v1 import classify_pb2 as pb
from seqbits.v1.classify_pb2_grpc import ClassifyServiceServicer
from seqbits.v1.common_pb2 import Progress
from seqbits.validation import validated
from seqbits_classify.batches import Batch, fragments_of
from seqbits_classify.counting import Vector, count_kmers, counting_memory
from seqbits_classify.kernels.calls import NONE
from seqbits_classify.library import Classifier, Library
from seqbits_classify.panel import Version
from seqbits_classify.sample import Sample
from seqbits_classify.wire import awaited, in_batches, pinned, taxon_message, version_message
from seqbits_common.serving.capacity import Capacity
from seqbits_common.serving.upload import Upload
from seqbits_common.serving.work import Work

MAX_UNARY_SEQUENCES = 1000

_STREAM_MEMORY = 64 * 2**20
_BYTES_PER_BASE = 12
"""A long read is held as chunks, joined, as codes and laid out, and then has its features."""
_BATCHES_PER_PROGRESS = 64
_ROWS_PER_MESSAGE = 1000
_KMERS_PER_MESSAGE = 1 << 16

Reply = pb.ClassifyResponse


class ClassifyServicer(ClassifyServiceServicer):
    def __init__(self, library: Library, capacity: Capacity) -> None:
        self._library = library
        self._capacity = capacity

    def Classify(
        self, requests: Iterator[pb.ClassifyRequest], context: grpc.ServicerContext
    ) -> Iterator[Reply]:
        upload = Upload(requests)
        parameters = from_message(ClassifyParameters, upload.header.parameters)
        version = self._library.version(parameters)
        with self._capacity.admit(context, memory=_STREAM_MEMORY) as work:
            classifier = yield from awaited(
                work,
                lambda: self._library.classifier(version, parameters, work),
                lambda: Reply(progress=Progress(stage=f"Indexing {version.label}")),
            )
            resolved = _resolved(parameters, version, classifier)
            yield Reply(header=Reply.Header(panel=version_message(version), parameters=resolved))
            taxa = classifier.contents.taxonomy.taxa
            for rows in in_batches(map(taxon_message, taxa), _ROWS_PER_MESSAGE):
                yield Reply(taxa=Reply.Taxa(rows=rows))

            held = _STREAM_MEMORY + Sample.memory(classifier)
            work.reserve(held)
            sample = Sample(classifier, mates=1 + upload.header.paired)
            reads = _pairs(upload) if upload.header.paired else _single_reads(upload, work, held)
            yield from _call_replies(reads, classifier, sample, work)
            upload.finish()
            yield from _sample_replies(sample, classifier)

    def ClassifySequences(
        self, request: pb.ClassifySequencesRequest, context: grpc.ServicerContext
    ) -> pb.ClassifySequencesResponse:
        parameters = from_message(ClassifyParameters, request.parameters)
        if len(request.sequences) > MAX_UNARY_SEQUENCES:
            raise LimitExceeded(f"at most {MAX_UNARY_SEQUENCES:,}; stream more", "sequences")
        reads = Records.join(chunks_of(request.sequences, "sequences"))
        version = self._library.version(parameters)
        with self._capacity.admit(context, memory=_STREAM_MEMORY) as work:
            classifier = self._library.classifier(version, parameters, work)
            calls = classifier.classify(fragments_of(reads)).calls
        taxa = classifier.contents.taxonomy.taxa
        return pb.ClassifySequencesResponse(
            panel=version_message(version),
            parameters=_resolved(parameters, version, classifier),
            calls=[
                pb.ClassifySequencesResponse.Call(
                    name=name,
                    taxon=None if call["node"] == NONE else taxon_message(taxa[call["node"]]),
                    confidence=call["confidence"],
                    reason=pb.Reason.ValueType(call["reason"].item()),
                )
                for name, call in zip(reads.names, calls, strict=True)
            ],
        )

    def CountKmers(
        self, requests: Iterator[pb.CountKmersRequest], context: grpc.ServicerContext
    ) -> Iterator[pb.CountKmersResponse]:
        upload = Upload(requests)
        parameters = from_message(KmerParameters, upload.header)
        memory = _STREAM_MEMORY + counting_memory(parameters.k)
        with self._capacity.admit(context, memory=memory) as work:
            yield pb.CountKmersResponse(header=to_message(parameters, pb.KmerParameters))
            total = 0
            for vector in count_kmers(_then_finish(upload, "chunk"), parameters, work):
                if vector is None:
                    yield pb.CountKmersResponse(progress=Progress(stage="Counting k-mers"))
                else:
                    total += int(vector.counts.sum())
                    yield from _vector_replies(vector)
            yield pb.CountKmersResponse(summary=pb.CountKmersResponse.Summary(kmers=total))


def _resolved(
    parameters: ClassifyParameters, version: Version, classifier: Classifier
) -> pb.ClassifyParameters:
    resolved = pinned(parameters, version, confidence=classifier.rule.confidence)
    return to_message(resolved, pb.ClassifyParameters)


def _then_finish(upload: Upload, field: str) -> Iterator[Chunk]:
    yield from upload.chunks(field)
    upload.finish()


def _single_reads(upload: Upload, work: Work, held: int) -> Iterator[tuple[Records]]:
    def reserved(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        """Claim memory for a long record as it grows, and for its like on the other threads."""
        recent = [0]
        for chunk in chunks:
            if chunk.starts.size:
                recent = [*recent[-work.threads - 2 :], 0]
            recent[-1] += len(chunk.bases)
            work.reserve(held + _BYTES_PER_BASE * sum(recent))
            yield chunk

    return zip(whole_records(reserved(upload.chunks("reads")), max_length=MAX_READ_LENGTH))


def _pairs(upload: Upload) -> Iterator[tuple[Records, Records]]:
    chunks = (chunk_of(message, "reads") for message in upload.messages("reads"))
    mate_chunks = (chunk_of(upload.take("mates"), "mates") for _ in count())
    for pair in zip(validated(chunks, "reads"), validated(mate_chunks, "mates"), strict=False):
        if any(chunk.bases and chunk.starts[:1].tolist() != [0] for chunk in pair):
            raise InvalidInput("a chunk of paired reads must hold whole records", "starts")
        reads, mates = (Records.join([chunk]) for chunk in pair)
        if len(reads) != len(mates):
            raise InvalidInput(f"there are {len(mates):,} for {len(reads):,} reads", "mates")
        if max(reads.lengths.max(initial=0), mates.lengths.max(initial=0)) > MAX_MATE_LENGTH:
            raise LimitExceeded(f"a paired read is longer than {MAX_MATE_LENGTH:,} bases")
        for start in range(0, len(reads), CHUNK_RECORDS):
            yield reads[start : start + CHUNK_RECORDS], mates[start : start + CHUNK_RECORDS]


def _call_replies(
    reads: Iterable[tuple[Records, ...]], classifier: Classifier, sample: Sample, work: Work
) -> Iterator[Reply]:
    # The extra 0 at the end is for NONE.
    taxids = np.array([*(taxon.taxid for taxon in classifier.contents.taxonomy.taxa), 0], "<i4")
    batches = work.map(lambda mates: classifier.classify(fragments_of(*mates)), reads)
    for number, batch in enumerate(batches):
        if batch is not None:
            sample.add(batch)
            yield Reply(calls=_calls_message(batch, taxids))
        if batch is None or number % _BATCHES_PER_PROGRESS == 0:
            stage = f"Classified {sample.reads:,} reads"
            yield Reply(progress=Progress(stage=stage, done=sample.reads))


def _calls_message(batch: Batch, taxids: NDArray[np.int32]) -> pb.ReadCalls:
    calls = batch.calls
    return pb.ReadCalls(
        taxids=taxids[calls["node"]].tobytes(),
        confidences=calls["confidence"].astype("<f4").tobytes(),
        reasons=calls["reason"].astype(np.uint8).tobytes(),
        kmers=calls["keys"].astype("<i4").tobytes(),
        hits=calls["hits"].astype("<i4").tobytes(),
    )


def _sample_replies(sample: Sample, classifier: Classifier) -> Iterator[Reply]:
    taxa = classifier.contents.taxonomy.taxa
    counts = (
        pb.CladeCount(taxid=taxon.taxid, reads=int(own), clade_reads=clade)
        for taxon, own, clade in zip(taxa, sample.node_reads, sample.clade_reads(), strict=True)
        if clade
    )
    for count_rows in in_batches(counts, _ROWS_PER_MESSAGE):
        yield Reply(counts=Reply.Counts(rows=count_rows))

    abundances = sample.abundances()
    total = sum(row.amount for row in abundances) or 1
    messages = (
        pb.Abundance(
            taxid=taxa[row.node].taxid,
            reads=row.reads,
            genus_reads=row.genus_reads,
            depth=row.depth,
            abundance=row.amount / total,
            identity=row.identity,
            breadth=row.breadth,
            verdict=pb.Verdict.Value(f"VERDICT_{row.verdict.upper()}"),
        )
        for row in abundances
    )
    for rows in in_batches(messages, _ROWS_PER_MESSAGE):
        yield Reply(abundances=Reply.Abundances(rows=rows))

    yield Reply(
        summary=Reply.Summary(
            reads=sample.reads,
            classified=sample.classified,
            reasons=[
                Reply.ReasonCount(reason=r, reads=sample.reasons[r]) for r in pb.Reason.values()
            ],
            error_rate=sample.error_rate,
            warnings=sample.warnings(),
        )
    )


def _vector_replies(vector: Vector) -> Iterator[pb.CountKmersResponse]:
    total = int(vector.counts.sum())
    for start in range(0, max(vector.kmers.size, 1), _KMERS_PER_MESSAGE):
        rows = slice(start, start + _KMERS_PER_MESSAGE)
        yield pb.CountKmersResponse(
            counts=pb.KmerCounts(
                name=vector.name,
                total=total,
                kmers=vector.kmers[rows].astype("<i4").tobytes(),
                counts=vector.counts[rows].astype("<i8").tobytes(),
                continued=rows.stop < vector.kmers.size,
            )
        )
