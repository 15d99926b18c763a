"""Information profiles."""

from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import cast

import numpy as np
from numpy.typing import NDArray

from seqbits.client.calls import Calls, upload
from seqbits.client.genome_upload import GenomeUpload
from seqbits.formats.sequences.reading import Sequences
from seqbits.parameters.profile import ProfileParameters
from seqbits.results.tracks import REGION, Candidate, CandidateKind, ProfileSummary, Track
from seqbits.v1 import profile_pb2 as wire
from seqbits.wire.messages import enum_word, from_message, to_message


class Profile(Iterator[Track]):
    """A running call, which yields each record's track as it is finished."""

    lengths: dict[str, int]
    """The length of each record, known from the start."""
    parameters: ProfileParameters
    """With the service's defaults filled in. Set once the first track has arrived."""
    summary: ProfileSummary
    """Set after the last track."""

    def __init__(
        self, replies: Generator[wire.ProfileResponse, None, None], lengths: dict[str, int]
    ) -> None:
        self.lengths = lengths
        self._tracks = self._read(replies)

    def __next__(self) -> Track:
        return next(self._tracks)

    def close(self) -> None:
        """Cancel the call, if it is still running."""
        self._tracks.close()

    def _read(
        self, replies: Generator[wire.ProfileResponse, None, None]
    ) -> Generator[Track, None, None]:
        with closing(replies):
            self.parameters = from_message(ProfileParameters, next(replies).header)
            assembler = _Assembler(self.parameters.step)
            for reply in replies:
                if reply.HasField("summary"):
                    self.summary = _summary_of(reply.summary)
                else:
                    yield from assembler.add(reply.batch)


class ProfileCalls(Calls):
    def profile(
        self,
        sequences: Sequences,
        parameters: ProfileParameters | None = None,
        *,
        given: Sequences = (),
    ) -> Profile:
        """Profile files, or sequences by name. The models learn `given` first."""
        genome, reference = GenomeUpload(sequences), GenomeUpload(given, names=False)
        header = wire.ProfileHeader(
            parameters=to_message(parameters or ProfileParameters(), wire.ProfileParameters),
            records=len(genome.lengths),
            bases=genome.bases,
            given_bases=reference.bases,
        )

        def requests() -> Iterator[wire.ProfileRequest]:
            return upload(wire.ProfileRequest, header, given=reference, sequences=genome)

        replies = self._connection.stream("ProfileService.Profile", requests, wire.ProfileResponse)
        return Profile(replies, genome.lengths)


class _Assembler:
    """Builds a track for each record. A record may span batches, and a batch may hold many."""

    def __init__(self, step: int) -> None:
        self._step = step
        self._record = 0
        self._bits: list[NDArray[np.float32]] = []
        self._regions: list[NDArray[np.void]] = []
        self._owners: list[int] = []

    def add(self, batch: wire.ProfileBatch) -> Iterator[Track]:
        self._bits.append(np.frombuffer(batch.bits, "<f4"))
        self._regions.append(_regions_of(batch.regions))
        self._owners += batch.regions.records
        records = batch.records
        if not records.names:
            return
        candidates = defaultdict(list)
        for message in batch.candidates:
            candidates[message.record].append(_candidate_of(message))
        bits, regions = np.concatenate(self._bits), np.concatenate(self._regions)
        counts = np.bincount(
            np.array(self._owners, np.int64) - self._record, minlength=len(records.names)
        )
        self._bits.clear()
        for name, length, known, mean, region_count in zip(
            records.names,
            records.lengths,
            records.known_bases,
            records.mean_bits,
            counts,
            strict=False,
        ):
            bins = -(-length // self._step)
            yield Track(
                name,
                length,
                self._step,
                bits[:bins],
                known,
                mean if known else None,
                regions[:region_count],
                tuple(candidates.pop(self._record, ())),
            )
            bits, regions = bits[bins:], regions[region_count:]
            self._record += 1
        self._bits, self._regions = [bits.copy()], [regions]
        self._owners = [self._record] * len(regions)


def _regions_of(columns: wire.RegionColumns) -> NDArray[np.void]:
    regions = np.empty(len(columns.starts), REGION)
    regions["start"], regions["end"] = columns.starts[:], columns.ends[:]
    regions["mean_bits"], regions["score"] = columns.mean_bits[:], columns.scores[:]
    return regions


def _candidate_of(message: wire.Candidate) -> Candidate:
    kind = enum_word(wire.CandidateKind.DESCRIPTOR, message.kind)
    return Candidate(
        cast(CandidateKind, kind),
        message.rank,
        message.start,
        message.end,
        message.repeat_bases,
        message.mean_bits,
        message.saved_bits,
    )


def _summary_of(message: wire.ProfileSummary) -> ProfileSummary:
    return ProfileSummary(
        message.records,
        message.bases,
        message.known_bases,
        message.mean_bits if message.HasField("mean_bits") else None,
        message.entropy,
        message.threshold,
        message.regions,
        message.region_bases,
    )
