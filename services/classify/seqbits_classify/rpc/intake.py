"""A sample's request stream as batches of whole, packed reads: a tuple with one for each mate.

Reads that arrive as text are packed here by the code that the Python client runs, so both forms
give the same result.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, count

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.parameters.classify import MAX_MATE_LENGTH, MAX_READ_LENGTH
from seqbits.sequences.chunks import Chunk, Records, whole_records
from seqbits.sequences.packed import BATCH_READS, PackedReads
from seqbits.sequences.qualities import ReadPacker
from seqbits.sequences.reads import ReadSpans
from seqbits.sequences.validation import validated
from seqbits.v1.common_pb2 import SequenceChunk
from seqbits.wire.messages import chunk_of
from seqbits_common.serving.admission.work import Work
from seqbits_common.serving.calls.upload import Upload

_BYTES_PER_BASE = 12
"""A long read takes this much memory a base, as it is held in several forms at once."""


def packed(records: Chunk) -> PackedReads:
    """Pack text records that are already validated, such as those of a unary request."""
    return ReadPacker().pack(ReadSpans.of(records))


def single_reads(upload: Upload, work: Work, held: int) -> Iterator[tuple[PackedReads, ...]]:
    recent = [0]

    def reserve(bases: int, *, new_record: bool) -> None:
        """Claim memory for a record as it grows, and for the recent ones still on other threads."""
        if new_record:
            recent[:] = [*recent[-work.threads - 2 :], 0]
        recent[-1] += bases
        work.reserve(held + _BYTES_PER_BASE * sum(recent))

    def reserved(pieces: Iterable[Records]) -> Iterator[Records]:
        for piece in pieces:
            reserve(int(piece.bounds[0]), new_record=False)
            if len(piece):
                reserve(int(piece.lengths.max()), new_record=True)
            yield piece

    # Text is split into pieces of bounded size. A packed message is already one batch.
    received = _of_one_form(upload.messages("reads"), "reads")
    pieces = chain.from_iterable(p.split() if isinstance(p, Chunk) else [p] for p in received)
    for batch in _all_packed(whole_records(reserved(pieces), max_length=MAX_READ_LENGTH)):
        yield from _bounded(batch)


def pairs(upload: Upload) -> Iterator[tuple[PackedReads, ...]]:
    firsts = _all_packed(_of_one_form(upload.messages("reads"), "reads"))
    seconds = _all_packed(_of_one_form((upload.take("mates") for _ in count()), "mates"))
    for reads, mates in zip(firsts, seconds, strict=False):
        if len(reads) != len(mates):
            raise InvalidInput(f"there are {len(mates):,} for {len(reads):,} reads", "mates")
        if max(reads.lengths.max(initial=0), mates.lengths.max(initial=0)) > MAX_MATE_LENGTH:
            raise LimitExceeded(f"a paired read is longer than {MAX_MATE_LENGTH:,} bases")
        yield from _bounded(reads, mates)


def _of_one_form(messages: Iterator[SequenceChunk], field: str) -> Iterator[Records]:
    """The validated records of each message. All must be packed, or all text."""
    if (first := next(messages, None)) is None:
        return
    is_packed = first.HasField("packed")

    def received(message: SequenceChunk) -> Records:
        if message.HasField("packed") != is_packed:
            raise InvalidInput("either all chunks or none must be packed", field)
        return chunk_of(message, field)

    yield from validated(map(received, chain([first], messages)), field, named=not is_packed)


def _all_packed(batches: Iterable[Records]) -> Iterator[PackedReads]:
    packer = ReadPacker()
    for batch in batches:
        if batch.bounds[0]:
            raise InvalidInput("a chunk of paired reads must hold whole records", "starts")
        yield (
            batch if isinstance(batch, PackedReads) else packer.pack(ReadSpans.of(batch.as_text()))
        )


def _bounded(*mates: PackedReads) -> Iterator[tuple[PackedReads, ...]]:
    for start in range(0, len(mates[0]), BATCH_READS):
        yield tuple(reads[start : start + BATCH_READS] for reads in mates)
