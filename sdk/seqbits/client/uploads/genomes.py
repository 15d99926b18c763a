"""A genome as request messages, for calls whose header must say how much will follow."""

from collections.abc import Iterator

import numpy as np

from seqbits.errors import LimitExceeded
from seqbits.formats.sequences.reading import Sequences, read_chunks
from seqbits.io.spool import Spool
from seqbits.parameters.profile import MAX_BASES, MAX_RECORDS
from seqbits.sequences.chunks import with_unique_names
from seqbits.v1.common_pb2 import SequenceChunk
from seqbits.wire.packed import packed_chunk


class GenomeUpload:
    """Reads the input once. Its packed messages wait in a temporary file, a quarter of its size."""

    def __init__(self, sequences: Sequences, *, names: bool = True) -> None:
        """Refuses an input past the limits and, if names are sent, a name that is repeated."""
        self._messages, self.bases = Spool(), 0
        found: list[str] = []
        starts, chunks = [np.empty(0, np.int64)], read_chunks(sequences)
        for chunk in with_unique_names(chunks) if names else chunks:
            if names:
                found += chunk.names
                starts.append(self.bases + chunk.starts)
            self.bases += chunk.size
            if len(found) > MAX_RECORDS:
                raise LimitExceeded(f"{chunk.source}: past the limit of {MAX_RECORDS:,} records")
            if self.bases > MAX_BASES:
                raise LimitExceeded(f"{chunk.source}: past the limit of {MAX_BASES:,} bases")
            self._messages.append(packed_chunk(chunk, names=names).SerializeToString())
        lengths = np.diff(np.concatenate(starts), append=self.bases).tolist()
        self.lengths: dict[str, int] = dict(zip(found, lengths, strict=True))

    def __iter__(self) -> Iterator[SequenceChunk]:
        """Each attempt at a call reads the messages from their start."""
        return map(SequenceChunk.FromString, self._messages)
