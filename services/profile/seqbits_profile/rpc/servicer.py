"""The methods of `ProfileService`."""

from collections.abc import Iterator

import grpc
import numpy as np

from seqbits.client.calls import upload
from seqbits.errors import LimitExceeded
from seqbits.parameters.profile import ProfileParameters
from seqbits.sequences.chunks import with_unique_names
from seqbits.v1 import profile_pb2 as wire
from seqbits.v1 import repeats_pb2
from seqbits.v1.profile_pb2_grpc import ProfileServiceServicer
from seqbits.wire.columns import to_columns, to_row
from seqbits.wire.messages import chunks_of, from_message, to_message
from seqbits.wire.packed import packed_chunk
from seqbits_common.serving.admission.capacity import Capacity
from seqbits_common.serving.admission.work import Work
from seqbits_common.serving.calls.upload import Upload
from seqbits_profile.models.genome import CodedGenome, Sizes
from seqbits_profile.models.memory import NAME_BYTES, check_fits, memory_needed
from seqbits_profile.models.surprise import Surprise
from seqbits_profile.rpc.repeats import compare_genomes, find_repeats
from seqbits_profile.tracks.reporter import Reporter, TrackBatch

_MAX_UNARY_RECORDS = 1_000
_MAX_UNARY_BINS = 100_000


class ProfileServicer(ProfileServiceServicer):
    def __init__(self, capacity: Capacity) -> None:
        self._capacity = capacity

    def Profile(
        self, request_iterator: Iterator[wire.ProfileRequest], context: grpc.ServicerContext
    ) -> Iterator[wire.ProfileResponse]:
        request = Upload(request_iterator)
        parameters = from_message(ProfileParameters, request.header.parameters).resolved()
        header = request.header
        sizes = Sizes(header.records, header.bases, header.given_bases).checked(
            "header", "sequences"
        )
        budget = self._capacity.memory_budget
        check_fits(parameters.models, sizes, budget)
        # Running both directions at once doubles the tables, so only if other calls keep room.
        threads = self._capacity.threads(context) if parameters.direction == "both" else 1
        side_by_side = (
            threads > 1 and memory_needed(parameters.models, sizes, threads) <= budget / 2
        )
        memory = memory_needed(parameters.models, sizes, threads if side_by_side else 1)
        with self._capacity.admit(context, memory=memory) as work:
            yield wire.ProfileResponse(header=to_message(parameters, wire.ProfileParameters))
            results = _results(request, sizes, parameters, memory, side_by_side, work)
            yield from work.with_progress(results, wire.ProfileResponse)

    def ProfileSequences(
        self, request: wire.ProfileSequencesRequest, context: grpc.ServicerContext
    ) -> wire.ProfileSequencesResponse:
        reply = wire.ProfileSequencesResponse()
        for part in self.Profile(_as_stream(request), context):
            match part.WhichOneof("part"):
                case "header":
                    reply.parameters.CopyFrom(part.header)
                case "batch":
                    reply.bits.extend(np.frombuffer(part.batch.bits, "<f4").tolist())
                    reply.records.MergeFrom(part.batch.records)
                    reply.regions.MergeFrom(part.batch.regions)
                    reply.candidates.extend(part.batch.candidates)
                case "summary":
                    reply.summary.CopyFrom(part.summary)
        return reply

    def FindRepeats(
        self,
        request_iterator: Iterator[repeats_pb2.FindRepeatsRequest],
        context: grpc.ServicerContext,
    ) -> Iterator[repeats_pb2.FindRepeatsResponse]:
        yield from find_repeats(Upload(request_iterator), context, self._capacity)

    def CompareGenomes(
        self,
        request_iterator: Iterator[repeats_pb2.CompareGenomesRequest],
        context: grpc.ServicerContext,
    ) -> Iterator[repeats_pb2.CompareGenomesResponse]:
        yield from compare_genomes(Upload(request_iterator), context, self._capacity)


def _receive(request: Upload, genome: CodedGenome) -> Iterator[object]:
    yield from map(genome.add_given, request.chunks("given"))
    yield from map(genome.add, with_unique_names(request.last_chunks("sequences")))
    genome.check_sizes(finished=True)


def _results(
    request: Upload,
    sizes: Sizes,
    parameters: ProfileParameters,
    memory: int,
    side_by_side: bool,
    work: Work,
) -> Iterator[wire.ProfileResponse]:
    genome = CodedGenome(sizes)
    for _ in _receive(request, genome):
        work.reserve(memory + genome.name_bytes - NAME_BYTES * sizes.records)
        work.report("Receiving", genome.received, sizes.bases + sizes.given_bases)
    surprise = Surprise(genome, parameters)
    reporter = Reporter(genome, surprise.raw, parameters)
    for final in surprise.compute(work, side_by_side=side_by_side):
        # Side by side, most bases become final only at the end, when the threads are free again.
        helpers = work if side_by_side and final == len(genome.codes) else None
        for batch in reporter.batches(final, helpers):
            yield wire.ProfileResponse(batch=_batch_message(batch))
    yield wire.ProfileResponse(summary=to_row(wire.ProfileSummary, reporter.summary()))


def _batch_message(batch: TrackBatch) -> wire.ProfileBatch:
    return wire.ProfileBatch(
        bits=batch.bits.astype("<f4").tobytes(),
        regions=to_columns(wire.RegionColumns, batch.regions),
        records=to_columns(wire.RecordColumns, batch.records),
        candidates=[to_row(wire.Candidate, row, record=record) for record, row in batch.candidates],
    )


def _as_stream(request: wire.ProfileSequencesRequest) -> Iterator[wire.ProfileRequest]:
    step = from_message(ProfileParameters, request.parameters).step
    lengths = [len(sequence.bases) for sequence in request.sequences]
    bins = sum(-(-length // step) for length in lengths)
    if len(lengths) > _MAX_UNARY_RECORDS or bins > _MAX_UNARY_BINS:
        raise LimitExceeded(
            f"for over {_MAX_UNARY_RECORDS:,} records or {_MAX_UNARY_BINS:,} bins, use `Profile`",
            "sequences",
        )
    given, sequences = chunks_of(request.given, "given"), chunks_of(request.sequences, "sequences")
    header = wire.ProfileHeader(
        parameters=request.parameters,
        records=len(lengths),
        bases=sum(len(chunk.bases) for chunk in sequences),
        given_bases=sum(len(chunk.bases) for chunk in given),
    )
    return upload(
        wire.ProfileRequest,
        header,
        given=map(packed_chunk, given),
        sequences=(packed_chunk(chunk, names=True) for chunk in sequences),
    )
