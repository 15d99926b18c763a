"""A sample's request stream as batches of whole reads, each a tuple with an entry for each mate."""

from collections.abc import Iterable, Iterator
from itertools import count

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.parameters.classify import MAX_MATE_LENGTH, MAX_READ_LENGTH
from seqbits.sequences.chunks import CHUNK_RECORDS, Chunk, Records, whole_records
from seqbits.sequences.validation import validated
from seqbits.wire.messages import chunk_of
from seqbits_common.serving.admission.work import Work
from seqbits_common.serving.calls.upload import Upload

_BYTES_PER_BASE = 12
"""A long read is held as chunks, joined, as codes and laid out, and then has its features."""


def single_reads(upload: Upload, work: Work, held: int) -> Iterator[tuple[Records]]:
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


def pairs(upload: Upload) -> Iterator[tuple[Records, Records]]:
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
