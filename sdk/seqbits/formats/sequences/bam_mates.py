"""Brings the two reads of each pair in a BAM file together, however the file is sorted."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.sequences import bam
from seqbits.formats.sequences.bam import BamRecords
from seqbits.io.inputs import InputFile
from seqbits.sequences.packed import BATCH_READS
from seqbits.sequences.reads import Reads
from seqbits.sequences.spans import Offsets, Spans
from seqbits.sequences.texts import offsets_of

MAX_WAITING_BYTES = 2**30

_BYTES_OF_AN_ENTRY = 200
_NO_MATE = -1


def is_bam(file: InputFile) -> bool:
    with file.open() as stream:
        return stream.peek().startswith(bam.BAM_START)


def bam_holds_pairs(file: InputFile) -> bool | None:
    """Whether the file is BAM with paired reads among its first. None if it is empty."""
    with file.open() as stream:
        if not stream.peek().startswith(bam.BAM_START):
            return False if stream.peek() else None
        first = next(bam.primary_records(stream, file), None)
        return None if first is None else bool(first.have(bam.PAIRED).any())


def bam_pairs(file: InputFile) -> Iterator[tuple[Reads, Reads]]:
    """Pairs in the order in which they become whole. A read without a mate gets an empty one."""
    waiting: dict[bytes, bytes] = {}
    """The records of earlier blocks whose mates have yet to come, by name."""
    waiting_bytes = 0
    with file.open() as stream:
        for records in bam.primary_records(stream, file):
            earlier, later, unmatched = _matched(records)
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
                yield _sides(both, np.array(earlier)[order], np.array(later)[order], file.name)
    orphans = iter(waiting.values())
    while batch := list(islice(orphans, BATCH_READS)):
        records = _joined(BamRecords(np.empty(0, np.uint8), np.empty(0, np.int64)), batch)
        yield _sides(records, np.full(len(batch), _NO_MATE), np.arange(len(batch)), file.name)


def _matched(records: BamRecords) -> tuple[list[int], list[int], dict[bytes, int]]:
    """The earlier and the later record of each pair within a block, and the records left over."""
    names = Spans(records.data, records.names.starts, records.names.stops + 1)
    ended = names.joined().copy()
    ended[names.offsets[1:] - 1] = ord("\n")
    is_paired = records.have(bam.PAIRED).tolist()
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


def _sides(records: BamRecords, ones: Offsets, others: Offsets, source: str) -> tuple[Reads, Reads]:
    """First and second reads. Where `ones` has no mate, the other's name stands with no bases."""
    is_second = records.have(bam.SECOND_MATE)
    alone, swapped = ones == _NO_MATE, ~is_second[others]
    if (twice := ~alone & (is_second[ones] != swapped)).any():
        name = records.names[others[twice][:1]].joined().tobytes().decode()
        raise InvalidInput(f"{source}: two reads are named {name!r}, but they are not mates")
    ones = np.where(alone, others, ones)
    firsts, seconds = np.where(swapped, others, ones), np.where(swapped, ones, others)
    return (
        _emptied(records[firsts].reads(), alone & ~swapped),
        _emptied(records[seconds].reads(), alone & swapped),
    )


def _emptied(reads: Reads, where: NDArray[np.bool_]) -> Reads:
    def emptied(spans: Spans) -> Spans:
        return Spans(spans.letters, spans.starts, np.where(where, spans.starts, spans.stops))

    qualities = None if reads.qualities is None else emptied(reads.qualities)
    return Reads(reads.headers, reads.names, emptied(reads.bases), qualities)
