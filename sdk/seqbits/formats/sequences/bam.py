"""Reads BAM, unaligned or aligned: each read once, and as it was sequenced.

The layout is that of the SAM specification, section 4.2. Records are decoded a block at a time,
as pysam's object for each read would cost more than classifying it.
"""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.sequences import lines
from seqbits.io.inputs import InputFile
from seqbits.sequences.reads import Reads
from seqbits.sequences.spans import Letters, Offsets, Selection, Spans, windows

BAM_START = b"BAM\1"
MAX_RECORD_BYTES = 256 * 2**20

PAIRED, REVERSE, SECOND_MATE = 0x1, 0x10, 0x80
_SECONDARY_OR_SUPPLEMENTARY = 0x100 | 0x800
_HARD_CLIP = 5
_FIRST_BLOCK_BYTES = 2**16
"""Small, for those who only look at how a file starts."""
_HEAD = np.dtype(
    {
        "names": ["size", "name_bytes", "operations", "flag", "length"],
        "formats": ["<u4", "u1", "<u2", "<u2", "<u4"],
        "offsets": [0, 12, 16, 18, 20],
        "itemsize": 36,
    }
)
_SIZE = struct.Struct("<I")
_LETTERS, _COMPLEMENTS = (
    np.frombuffer(letters, np.uint8) for letters in (b"=ACMGRSVTWYHKDBN", b"=TGKCYSBAWRDMHVN")
)
_NIBBLES = np.arange(256)[:, None] >> [4, 0] & 15
_TWO_LETTERS = _LETTERS[_NIBBLES].view(np.uint16).ravel()
_TWO_REVERSED = np.ascontiguousarray(_COMPLEMENTS[_NIBBLES[:, ::-1]]).view(np.uint16).ravel()
_HIGHEST_QUALITY = 93
_NO_QUALITY = 1
"""What `samtools fastq` writes for a read that has none."""


@dataclass(frozen=True, eq=False)
class BamRecords:
    """Whole records, as they are in the file."""

    data: Letters
    starts: Offsets

    @cached_property
    def heads(self) -> NDArray[np.void]:
        heads = windows(self.data, _HEAD.itemsize)[self.starts] if len(self) else b""
        return np.frombuffer(heads, _HEAD)

    @cached_property
    def names(self) -> Spans:
        starts = self.starts + _HEAD.itemsize
        return Spans(self.data, starts, starts + self.heads["name_bytes"] - 1)

    @property
    def stops(self) -> Offsets:
        return self.starts + self.heads["size"].astype(np.int64) + _SIZE.size

    def __len__(self) -> int:
        return self.starts.size

    def __getitem__(self, records: Selection) -> "BamRecords":
        return BamRecords(self.data, self.starts[records])

    def have(self, flag: int) -> NDArray[np.bool_]:
        have: NDArray[np.bool_] = self.heads["flag"] & flag != 0
        return have

    def reads(self) -> Reads:
        """A read that was aligned to the reverse strand is turned back."""
        lengths, reverse = self.heads["length"].astype(np.int64), self.have(REVERSE)
        codes, scores = self._codes_and_scores()
        forward_codes, reversed_codes, code_starts = _by_strand(codes, reverse)
        letters = np.append(_TWO_LETTERS.take(forward_codes), _TWO_REVERSED.take(reversed_codes))
        # A read of odd length ends in half a byte of padding, which reversing puts in front.
        base_starts = 2 * code_starts + (reverse & lengths)
        *both_strands, starts = _by_strand(scores, reverse)
        qualities = np.concatenate(both_strands)
        if qualities.max(initial=0) > _HIGHEST_QUALITY:
            capped = np.minimum(qualities, _HIGHEST_QUALITY)
            qualities = np.where(qualities == 0xFF, np.uint8(_NO_QUALITY), capped)
        qualities += ord("!")
        bases = Spans(letters.view(np.uint8), base_starts, base_starts + lengths)
        return Reads(self.names, self.names, bases, Spans(qualities, starts, starts + lengths))

    def are_valid(self) -> bool:
        if np.any(self._codes_and_scores()[1].stops > self.stops) or self.names.lengths.min() < 1:
            return False
        names = self.names.joined()
        return bool(ord("!") <= names.min() <= names.max() <= ord("~"))

    def are_hard_clipped(self) -> bool:
        operations = self.heads["operations"].astype(np.int64)
        firsts = (self.names.stops + 1)[operations > 0]
        lasts = firsts + 4 * (operations[operations > 0] - 1)
        return bool(np.any(self.data[np.append(firsts, lasts)] & 15 == _HARD_CLIP))

    def _codes_and_scores(self) -> tuple[Spans, Spans]:
        lengths = self.heads["length"].astype(np.int64)
        starts = self.names.stops + 1 + 4 * self.heads["operations"].astype(np.int64)
        middles = starts + (lengths + 1) // 2
        return Spans(self.data, starts, middles), Spans(self.data, middles, middles + lengths)


def _by_strand(spans: Spans, reverse: NDArray[np.bool_]) -> tuple[Letters, Letters, Offsets]:
    """The forward spans joined, the others joined and reversed, and each one's start in the two."""
    forward, others = spans[~reverse], spans[reverse]
    starts = np.empty(len(spans), np.int64)
    starts[~reverse], starts[reverse] = forward.offsets[:-1], spans.offsets[-1] - others.offsets[1:]
    return forward.joined(), others.joined()[::-1], starts


def parse_bam(stream: io.BufferedReader, file: InputFile) -> Iterator[Reads]:
    return (records.reads() for records in primary_records(stream, file))


def primary_records(stream: io.BufferedReader, file: InputFile) -> Iterator[BamRecords]:
    """One record for each read. No batch is empty."""
    _skip_header(stream, file.name)
    count, rest, warned = 0, np.empty(0, np.uint8), False
    size = min(_FIRST_BLOCK_BYTES, lines.BLOCK_BYTES)
    while (data := lines.read_after(rest, stream, size)).size > rest.size:
        starts, used = _walk(data)
        records, rest = BamRecords(data, np.array(starts, np.int64)), data[used:]
        size = max(lines.BLOCK_BYTES, rest.size)
        too_small = np.diff(records.starts, append=used) < _HEAD.itemsize
        if starts and (too_small.any() or not records.are_valid()):
            raise InvalidInput(f"{file.name}: damaged; a record after record {count} is not BAM")
        count += len(records)
        if rest.size >= _SIZE.size and _SIZE.unpack_from(rest.data)[0] > MAX_RECORD_BYTES:
            raise LimitExceeded(
                f"{file.name}: record {count + 1} is past the limit of {MAX_RECORD_BYTES >> 20} MiB"
            )
        if (repeats := records.have(_SECONDARY_OR_SUPPLEMENTARY)).any():
            records = records[~repeats]
        if not warned and (warned := records.are_hard_clipped()):
            file.warn(f"{file.name}: some reads are hard-clipped, and so lack their ends.")
        if records:
            yield records
    if rest.size:
        raise InvalidInput(f"{file.name}: record {count + 1} is cut short")


def _walk(data: Letters) -> tuple[list[int], int]:
    """Where each whole record starts, and where the last one ends."""
    starts: list[int] = []
    text, size_at, start, last = data.data, _SIZE.unpack_from, 0, data.size - _SIZE.size
    while start <= last:
        starts.append(start)
        start += size_at(text, start)[0] + 4
    return (starts, start) if start <= data.size else (starts[:-1], starts[-1])


def _skip_header(stream: io.BufferedReader, source: str) -> None:
    def take(size: int) -> bytes:
        """The last few of the next `size` bytes."""
        taken = b""
        while size:
            if not (taken := stream.read(piece := min(size, lines.BLOCK_BYTES)))[piece - 1 :]:
                raise InvalidInput(f"{source}: cut short in its BAM header")
            size -= piece
        return taken

    def number() -> int:
        return int.from_bytes(take(4), "little")

    take(len(BAM_START))
    take(number())
    for _ in range(number()):
        take(number() + 4)
