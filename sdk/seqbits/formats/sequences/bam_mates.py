"""Brings the two reads of each pair in a BAM file together, however the file is sorted."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.sequences import bam
from seqbits.formats.sequences.bam_records import PAIRED, SECOND_MATE, BamRecords, leading_records
from seqbits.io.compression import bgzf_blocks_throughout
from seqbits.io.inputs import InputFile
from seqbits.sequences.packed import BATCH_READS
from seqbits.sequences.reads import ReadSpans
from seqbits.sequences.spans import Offsets, Spans
from seqbits.sequences.texts import offsets_of

MAX_WAITING_BYTES = 2**30

_BYTES_OF_AN_ENTRY = 200  # Each waiting record is charged this much, besides its own size.
_NO_MATE = -1
_SHORT_READ = 1000
"""No paired-end instrument gives reads of more bases than this."""
_BLOCKS_PROBED = 64
_SHORT_RECORD_BYTES = 4096


def is_bam(file: InputFile) -> bool:
    with file.open() as stream:
        return stream.peek().startswith(bam.BAM_START)


def bam_holds_pairs(file: InputFile) -> bool | None:
    """Whether the file is BAM with paired reads. None if it is empty.

    Single reads may come first. Blocks from all over the file show the pairs after them, for much
    less than a pass over it would cost.
    """
    with file.open() as stream:
        if not stream.peek().startswith(bam.BAM_START):
            return False if stream.peek() else None
        if not (first := bam.first_records(stream, file.name)):
            return None
    if first.have(PAIRED).any():
        return True
    blocks = bgzf_blocks_throughout(file.path, _BLOCKS_PROBED)
    return bool(first.heads["length"].max() <= _SHORT_READ) and any(map(_has_pairs, blocks))


def _has_pairs(block: bytes) -> bool:
    """A block may start within a record. The next one starts where valid records follow."""
    data = np.frombuffer(block, np.uint8)
    for start in range(_SHORT_RECORD_BYTES):
        if 0 < int.from_bytes(block[start : start + 4], "little") < _SHORT_RECORD_BYTES:
            records, rest = leading_records(data[start:])
            if records and rest.size < _SHORT_RECORD_BYTES and records.are_valid():
                return bool(records.have(PAIRED).any())
    return False


def bam_pairs(file: InputFile) -> Iterator[tuple[ReadSpans, ReadSpans]]:
    """Pairs in the order in which they become whole. A read without a mate gets an empty one."""
    waiting: dict[bytes, bytes] = {}
    """The records of earlier blocks whose mates have yet to come, by name."""
    waiting_bytes, marks = 0, None
    with file.open() as stream:
        for records in bam.read_records(stream, file, one_sample=True):
            if marks is None and records.have(PAIRED).any():
                marks = _marks_of_mate_numbers(records[records.have(PAIRED)])
            earlier, later, unmatched = _matched(records, _stems(records, marks))
            found: list[bytes] = []
            alone = records[np.fromiter(unmatched.values(), np.int64, len(unmatched))]
            text, places = records.data.data, zip(alone.starts, alone.stops, strict=True)
            for (name, place), (start, stop) in zip(unmatched.items(), places, strict=True):
                if mate := waiting.pop(name, None):
                    earlier.append(len(records) + len(found))
                    later.append(place)
                    found.append(mate)
                    waiting_bytes -= len(mate) + _BYTES_OF_AN_ENTRY
                else:
                    waiting[name] = bytes(text[start:stop])
                    waiting_bytes += stop - start + _BYTES_OF_AN_ENTRY
            if waiting_bytes > MAX_WAITING_BYTES:
                raise LimitExceeded(
                    f"{file.name}: over {MAX_WAITING_BYTES >> 20:,} MiB of its reads are far from "
                    "their mates, or have none; run `samtools collate` or `samtools fastq` on it"
                )
            if later:
                order = np.argsort(later)
                both = _joined(records, found) if found else records
                yield _sides(
                    both, np.array(earlier)[order], np.array(later)[order], marks, file.name
                )
    orphans = iter(waiting.values())
    while batch := list(islice(orphans, BATCH_READS)):
        records = _joined(BamRecords(np.empty(0, np.uint8), np.empty(0, np.int64)), batch)
        yield _sides(
            records, np.full(len(batch), _NO_MATE), np.arange(len(batch)), marks, file.name
        )


def _marks_of_mate_numbers(paired: BamRecords) -> bytes:
    """Return the separators of mate numbers. In `SRR1.1`, the 1 may number the pair instead."""
    digits = paired.data[paired.names.stops - 1]
    return b"/._" if np.all(digits == ord("1") + paired.have(SECOND_MATE)) else b"/"


def _stems(records: BamRecords, marks: bytes | None) -> Spans:
    """The names, without the mate numbers that some converters leave on them."""
    names = records.names
    mark, digit = records.data[names.stops - 2], records.data[names.stops - 1]
    numbered = np.isin(mark, list(marks or b"")) & ((digit == ord("1")) | (digit == ord("2")))
    numbered &= records.have(PAIRED) & (names.lengths > 2)
    return Spans(records.data, names.starts, names.stops - 2 * numbered)


def _matched(records: BamRecords, stems: Spans) -> tuple[list[int], list[int], dict[bytes, int]]:
    """The earlier and the later record of each pair within a block, and the records left over."""
    names = Spans(records.data, stems.starts, stems.stops + 1)
    ended = names.joined().copy()
    ended[names.offsets[1:] - 1] = ord("\n")
    is_paired = records.have(PAIRED).tolist()
    earlier, later = [], []
    unmatched: dict[bytes, int] = {}
    for place, name in enumerate(ended.tobytes().splitlines()):
        if (mate := unmatched.pop(name, None) if is_paired[place] else _NO_MATE) is None:
            unmatched[name] = place
        else:
            earlier.append(mate)
            later.append(place)
    return earlier, later, unmatched


def _joined(records: BamRecords, more: list[bytes]) -> BamRecords:
    data = np.append(records.data, np.frombuffer(b"".join(more), np.uint8))
    return BamRecords(data, np.append(records.starts, records.data.size + offsets_of(more)[:-1]))


def _sides(
    records: BamRecords, ones: Offsets, others: Offsets, marks: bytes | None, source: str
) -> tuple[ReadSpans, ReadSpans]:
    """Return first and second reads. A missing mate gets its partner's name and no bases."""
    is_second = records.have(SECOND_MATE)
    alone, swapped = ones == _NO_MATE, ~is_second[others]
    if (twice := ~alone & (is_second[ones] != swapped)).any():
        name = records.names[others[twice][:1]].joined().tobytes().decode()
        raise InvalidInput(
            f"{source}: two reads are named {name!r}, but they are not mates; "
            "if it repeats records, run `samtools sort -n` on it, "
            "and if it was merged from several runs, give their own files"
        )
    ones = np.where(alone, others, ones)
    firsts, seconds = np.where(swapped, others, ones), np.where(swapped, ones, others)
    return (
        _side(records[firsts], marks, alone & ~swapped),
        _side(records[seconds], marks, alone & swapped),
    )


def _side(records: BamRecords, marks: bytes | None, missing: NDArray[np.bool_]) -> ReadSpans:
    def emptied(spans: Spans) -> Spans:
        return Spans(spans.letters, spans.starts, np.where(missing, spans.starts, spans.stops))

    reads = records.reads()
    qualities = None if reads.qualities is None else emptied(reads.qualities)
    return ReadSpans(reads.headers, _stems(records, marks), emptied(reads.bases), qualities)
