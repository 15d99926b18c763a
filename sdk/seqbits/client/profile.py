"""Information profiles."""

from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from seqbits.client.calls import Calls, upload
from seqbits.client.uploads.genomes import GenomeUpload
from seqbits.formats.sequences.reading import Sequences
from seqbits.parameters.profile import ProfileParameters
from seqbits.results.tracks import (
    NUMBERED_REGION,
    PROFILED_RECORD,
    REGION,
    Candidate,
    ProfileSummary,
    Track,
)
from seqbits.v1 import profile_pb2 as wire
from seqbits.wire.columns import from_columns, from_row
from seqbits.wire.messages import from_message, to_message


class Profile(Iterator[Track]):
    """A running call, which yields each record's track as it is finished."""

    lengths: dict[str, int]
    """The length of each record, known from the start."""
    parameters: ProfileParameters
    """The parameters with the service's defaults, available after the first track."""
    summary: ProfileSummary
    """The totals of the whole input, available after the last track."""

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
                    self.summary = from_row(ProfileSummary, reply.summary)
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

        replies = self._connection.stream(requests, wire.ProfileResponse)
        return Profile(replies, genome.lengths)


class _Assembler:
    """Builds a track for each record. A record may span batches, and a batch may hold many."""

    def __init__(self, step: int) -> None:
        self._step = step
        self._record = 0
        self._bits: list[NDArray[np.float32]] = []
        self._regions: list[NDArray[np.void]] = []

    def add(self, batch: wire.ProfileBatch) -> Iterator[Track]:
        self._bits.append(np.frombuffer(batch.bits, "<f4"))
        self._regions.append(from_columns(batch.regions, NUMBERED_REGION))
        records = from_columns(batch.records, PROFILED_RECORD).tolist()
        if not records:
            return
        candidates = defaultdict(list)
        for message in batch.candidates:
            candidates[message.record].append(from_row(Candidate, message))
        bits, numbered = np.concatenate(self._bits), np.concatenate(self._regions)
        self._bits.clear()
        regions = numbered[list(REGION.names or ())].astype(REGION)
        counts = np.bincount(numbered["record"] - self._record, minlength=len(records))
        for values, count in zip(records, counts, strict=False):
            row = dict(zip(PROFILED_RECORD.names or (), values, strict=True))
            row["mean_bits"] = row["mean_bits"] if row["known_bases"] else None
            bins, own = -(-row["length"] // self._step), tuple(candidates[self._record])
            yield Track(
                **row, step=self._step, bits=bits[:bins], regions=regions[:count], candidates=own
            )
            bits, regions = bits[bins:], regions[count:]
            self._record += 1
        self._bits, self._regions = [bits.copy()], [numbered[numbered["record"] == self._record]]
