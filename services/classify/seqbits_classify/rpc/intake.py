"""A sample's request stream as batches of whole, packed reads: a tuple with one for each mate.

Reads that arrive as text are packed here by the code that the Python client runs, so both forms
give the same result.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, count

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.parameters.classify import MAX_MATE_LENGTH, MAX_READ_LENGTH
from seqbits.sequences.chunks import Chunk, Records, whole_records
from seqbits.sequences.packed import BATCH_READS, PackedReads, whole_reads
from seqbits.sequences.qualities import ReadPacker
from seqbits.sequences.reads import Reads
from seqbits.sequences.validation import validated
from seqbits.v1.common_pb2 import SequenceChunk
from seqbits.wire.messages import chunk_of
from seqbits.wire.packed import packed_of
from seqbits_common.serving.admission.work import Work
from seqbits_common.serving.calls.upload import Upload

_BYTES_PER_BASE = 12
"""A long read is held as chunks, joined, as codes and laid out, and then has its features."""


def packed(records: Records) -> PackedReads:
    """Validated records, such as those of a unary request."""
    return ReadPacker().pack(Reads.of(records))


def single_reads(upload: Upload, work: Work, held: int) -> Iterator[tuple[PackedReads, ...]]:
    recent = [0]

    def reserve(bases: int, *, new_record: bool) -> None:
        """Claim memory for a long record as it grows, and for its like on the other threads."""
        if new_record:
            recent[:] = [*recent[-work.threads - 2 :], 0]
        recent[-1] += bases
        work.reserve(held + _BYTES_PER_BASE * sum(recent))

    def pieces(messages: Iterable[SequenceChunk]) -> Iterator[PackedReads]:
        for piece in _within_limit(packed_of(message, "reads") for message in messages):
            reserve(int(piece.bounds[0]), new_record=False)
            if len(piece):
                reserve(int(piece.lengths.max()), new_record=True)
            yield piece

    def chunks(messages: Iterable[SequenceChunk]) -> Iterator[Chunk]:
        for chunk in validated((chunk_of(message, "reads") for message in messages), "reads"):
            for part in chunk.split():
                reserve(len(part.bases), new_record=bool(part.starts.size))
                yield part

    is_packed, messages = _of_one_form(upload.messages("reads"), "reads")
    if is_packed:
        batches = whole_reads(pieces(messages))
    else:
        records = whole_records(chunks(messages), max_length=MAX_READ_LENGTH)
        batches = map(ReadPacker().pack, map(Reads.of, records))
    for batch in batches:
        yield from _bounded(batch)


def pairs(upload: Upload) -> Iterator[tuple[PackedReads, ...]]:
    firsts = _one_side(upload.messages("reads"), "reads")
    seconds = _one_side((upload.take("mates") for _ in count()), "mates")
    for reads, mates in zip(firsts, seconds, strict=False):
        if len(reads) != len(mates):
            raise InvalidInput(f"there are {len(mates):,} for {len(reads):,} reads", "mates")
        if max(reads.lengths.max(initial=0), mates.lengths.max(initial=0)) > MAX_MATE_LENGTH:
            raise LimitExceeded(f"a paired read is longer than {MAX_MATE_LENGTH:,} bases")
        yield from _bounded(reads, mates)


def _one_side(messages: Iterator[SequenceChunk], field: str) -> Iterator[PackedReads]:
    """A batch for each message."""
    is_packed, messages = _of_one_form(messages, field)
    if is_packed:
        for message in messages:
            batch = packed_of(message, field)
            _require_whole(int(batch.bounds[0]))
            yield batch
        return
    packer = ReadPacker()
    for chunk in validated((chunk_of(message, field) for message in messages), field):
        records = Records.join([chunk])
        _require_whole(int(records.offsets[0]))
        yield packer.pack(Reads.of(records))


def _require_whole(first_start: int) -> None:
    if first_start:
        raise InvalidInput("a chunk of paired reads must hold whole records", "starts")


def _of_one_form(
    messages: Iterator[SequenceChunk], field: str
) -> tuple[bool, Iterator[SequenceChunk]]:
    """Whether the first message is packed, and all the messages, which must agree with it."""
    first = next(messages, None)
    is_packed = first is not None and first.HasField("packed")

    def checked() -> Iterator[SequenceChunk]:
        for message in () if first is None else chain([first], messages):
            if message.HasField("packed") != is_packed:
                raise InvalidInput("either all chunks or none must be packed", field)
            yield message

    return is_packed, checked()


def _within_limit(pieces: Iterable[PackedReads]) -> Iterator[PackedReads]:
    reads = open_length = 0
    for piece in pieces:
        open_length += int(piece.bounds[0])
        if open_length and not reads:
            raise InvalidInput("reads: there are bases before the first record starts")
        if open_length > MAX_READ_LENGTH:
            raise LimitExceeded(
                f"record {reads} is longer than the limit of {MAX_READ_LENGTH:,} bases"
            )
        if len(piece):
            reads, open_length = reads + len(piece), int(piece.lengths[-1])
        yield piece


def _bounded(*mates: PackedReads) -> Iterator[tuple[PackedReads, ...]]:
    for start in range(0, len(mates[0]), BATCH_READS):
        yield tuple(reads[start : start + BATCH_READS] for reads in mates)
