"""A sample's reads as request messages: packed, and without their names and qualities."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from seqbits.client.uploads.read_names import WaitingNames
from seqbits.errors import InvalidInput
from seqbits.formats.sequences.mates import read_fragments
from seqbits.formats.sequences.reading import Held, read_chunks
from seqbits.sequences.packed import BATCH_READS, PackedReads
from seqbits.sequences.qualities import ReadPacker
from seqbits.sequences.texts import Texts
from seqbits.v1.common_pb2 import SequenceChunk
from seqbits.wire.packed import fits_one_message, packed_message, packed_messages

_MESSAGE_BASES = 3 * 2**20
"""A message is sent at this many bases. Each one wakes threads in client, gateway and service."""

_Batch = tuple[Texts, list[PackedReads]]


def read_messages(
    reads: Held, mates: Held | None, waiting: WaitingNames, *, qualities: bool
) -> Iterator[tuple[str, SequenceChunk]]:
    """Each message with its field of the request. The names go to `waiting`."""
    batches = _enlarged(_packed(reads, mates, qualities=qualities))
    for number, (names, packed) in enumerate(batches):
        waiting.put(number, names)
        if mates is None:
            yield from (("reads", message) for message in packed_messages(packed[0]))
        else:
            yield from _pair_messages(*packed)


def _packed(reads: Held, mates: Held | None, *, qualities: bool) -> Iterator[_Batch]:
    for held, fragments in read_fragments(reads, mates):
        packers = [ReadPacker(partial(_warn_of_phred64, held)) for _ in range(2)]
        for names, sides in fragments:
            try:
                packed = [
                    packer.pack(side if qualities else replace(side, qualities=None))
                    for packer, side in zip(packers, sides, strict=False)
                ]
            except InvalidInput:
                # Packing finds a letter that is not a base. The slower reader says where it is.
                for source in reads, mates or []:
                    deque(read_chunks(source), maxlen=0)
                raise
            yield names, packed


def _warn_of_phred64(held: Held) -> None:
    if not isinstance(held, Mapping):
        held[0].warn(f"{held[0].name}: its qualities were read as Phred+64, as they look like it.")


def _enlarged(batches: Iterator[_Batch]) -> Iterator[_Batch]:
    held: list[_Batch] = []
    bases = reads = 0
    for names, packed in batches:
        if held and (bases >= _MESSAGE_BASES or reads + len(names) > BATCH_READS):
            yield _joined(held)
            held, bases, reads = [], 0, 0
        held.append((names, packed))
        bases, reads = bases + packed[0].size, reads + len(names)
    if held:
        yield _joined(held)


def _joined(batches: list[_Batch]) -> _Batch:
    names, packed = zip(*batches, strict=True)
    return Texts.join(names), [PackedReads.join(side) for side in zip(*packed, strict=True)]


def _pair_messages(reads: PackedReads, mates: PackedReads) -> Iterator[tuple[str, SequenceChunk]]:
    """Each message holds whole reads, and the next one holds their mates."""
    if len(reads) == 1 or (fits_one_message(reads) and fits_one_message(mates)):
        yield "reads", packed_message(reads)
        yield "mates", packed_message(mates)
    else:
        half = len(reads) // 2
        yield from _pair_messages(reads[:half], mates[:half])
        yield from _pair_messages(reads[half:], mates[half:])
