"""The records of a BAM file, as columns.

The layout is that of the SAM specification, section 4.2. Records are decoded a block at a time,
as pysam's object for each read would cost more than classifying it.
"""

import struct
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from seqbits.sequences.reads import ReadSpans
from seqbits.sequences.spans import Letters, Offsets, Selection, Spans, windows
from seqbits.sequences.texts import Texts

PAIRED, REVERSE, SECOND_MATE = 0x1, 0x10, 0x80
SECONDARY_OR_SUPPLEMENTARY = 0x100 | 0x800
_HARD_CLIP = 5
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
"""`samtools fastq` gives this Phred score to a read that has no qualities."""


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
    def headers(self) -> Spans:
        starts = self.starts + _HEAD.itemsize
        return Spans(self.data, starts, starts + self.heads["name_bytes"] - 1)

    @cached_property
    def names(self) -> Spans:
        """The first word of each header, since some converters keep a whole FASTQ header."""
        headers = self.headers
        if headers.joined().min(initial=0xFF) > ord(" "):
            return headers
        lengths = Texts.of_spans(headers).first_words.lengths
        return Spans(self.data, headers.starts, headers.starts + lengths)

    @property
    def tags(self) -> Spans:
        return Spans(self.data, self._codes_and_scores()[1].stops, self.stops)

    @cached_property
    def stops(self) -> Offsets:
        return self.starts + self.heads["size"].astype(np.int64) + _SIZE.size

    def __len__(self) -> int:
        return self.starts.size

    def __getitem__(self, records: Selection) -> "BamRecords":
        return BamRecords(self.data, self.starts[records])

    def have(self, flag: int) -> NDArray[np.bool_]:
        have: NDArray[np.bool_] = self.heads["flag"] & flag != 0
        return have

    def reads(self) -> ReadSpans:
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
        return ReadSpans(
            self.headers, self.names, bases, Spans(qualities, starts, starts + lengths)
        )

    def are_valid(self) -> bool:
        if np.any(np.diff(self.starts) < _HEAD.itemsize):
            return False
        if _SIZE.unpack_from(self.data.data, self.starts[-1])[0] + _SIZE.size < _HEAD.itemsize:
            return False
        if self.tags.lengths.min() < 0 or self.headers.lengths.min() < 1:
            return False
        headers, initials = self.headers.joined(), self.data[self.headers.starts]
        return bool(
            ord(" ") <= headers.min() <= headers.max() <= ord("~") and initials.min() > ord(" ")
        )

    def are_hard_clipped(self) -> bool:
        operations = self.heads["operations"].astype(np.int64)
        firsts = (self.headers.stops + 1)[operations > 0]
        lasts = firsts + 4 * (operations[operations > 0] - 1)
        return bool(np.any(self.data[np.append(firsts, lasts)] & 15 == _HARD_CLIP))

    def _codes_and_scores(self) -> tuple[Spans, Spans]:
        lengths = self.heads["length"].astype(np.int64)
        starts = self.headers.stops + 1 + 4 * self.heads["operations"].astype(np.int64)
        middles = starts + (lengths + 1) // 2
        return Spans(self.data, starts, middles), Spans(self.data, middles, middles + lengths)


def _by_strand(spans: Spans, reverse: NDArray[np.bool_]) -> tuple[Letters, Letters, Offsets]:
    """Return the joined forward spans, the joined and reversed others, and each span's start."""
    forward, others = spans[~reverse], spans[reverse]
    starts = np.empty(len(spans), np.int64)
    starts[~reverse], starts[reverse] = forward.offsets[:-1], spans.offsets[-1] - others.offsets[1:]
    return forward.joined(), others.joined()[::-1], starts


def leading_records(data: Letters) -> tuple[BamRecords, Letters]:
    """Return the whole records at the start of the data, not yet validated, and the rest."""
    starts: list[int] = []
    text, size_at, start, last = data.data, _SIZE.unpack_from, 0, data.size - _SIZE.size
    while start <= last:
        starts.append(start)
        start += size_at(text, start)[0] + 4
    if start > data.size:
        start = starts.pop()
    return BamRecords(data, np.array(starts, np.int64)), data[start:]
