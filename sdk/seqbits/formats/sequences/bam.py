"""Reads BAM, unaligned or aligned: each molecule once, and as it was sequenced."""

import io
from collections.abc import Iterable, Iterator
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.sequences import lines
from seqbits.formats.sequences.bam_records import (
    PAIRED,
    SECONDARY_OR_SUPPLEMENTARY,
    BamRecords,
    leading_records,
)
from seqbits.formats.sequences.bam_tags import Tags, find_tags
from seqbits.formats.sequences.pooled_samples import SAMPLE_TAGS, BamSamples, probes
from seqbits.io.inputs import InputFile
from seqbits.sequences.reads import ReadSpans
from seqbits.sequences.spans import windows
from seqbits.wording import counted

BAM_START = b"BAM\1"
MAX_RECORD_BYTES = 256 * 2**20
MAX_HEADER_BYTES = 256 * 2**20

_FIRST_BLOCK_BYTES = 2**16
"""The first block is small, since some callers only look at a file's first records."""
_TAGS = (*SAMPLE_TAGS, b"dx")
_DUPLEX, _STRAND_OF_A_DUPLEX = 1, -1
"""Values of dorado's `dx` tag."""
_REPEAT_DISTANCE = 2
"""A duplicate record is at most this many records after the original, whose mate may intervene."""


def parse_bam(
    stream: io.BufferedReader, file: InputFile, *, one_sample: bool, unpaired: bool
) -> Iterator[ReadSpans]:
    for records in read_records(stream, file, one_sample=one_sample):
        if unpaired and records.have(PAIRED).any():
            raise InvalidInput(
                f"{file.name}: holds pairs among its single reads; to read both kinds, "
                "give --interleaved, or give the file as its own mates"
            )
        yield records.reads()


def read_records(
    stream: io.BufferedReader, file: InputFile, *, one_sample: bool
) -> Iterator[BamRecords]:
    """One record for each read. No batch is empty."""
    samples = BamSamples(_header(stream, file.name), file.name)
    has_duplex_reads = cache(partial(_has_duplex_reads, file))
    strands, warned = 0, False
    for records in _without_repeats(_primary_records(stream, file.name), file):
        probed = find_tags(records[probes(len(records))], _TAGS)
        if probed[b"dx"].lengths.any() or (one_sample and samples.may_differ(probed)):
            tags = find_tags(records, _TAGS)
            if one_sample:
                samples.check(tags)
            # dorado writes a duplex read and also its two strands, but they are one molecule.
            is_strand = _duplex_values(tags) == _STRAND_OF_A_DUPLEX
            if is_strand.any() and has_duplex_reads():
                records, strands = records[~is_strand], strands + int(is_strand.sum())
        if not warned and (warned := records.are_hard_clipped()):
            file.warn(f"{file.name}: some reads are hard-clipped, and so lack their ends.")
        if records:
            yield records
    if strands:
        file.warn(f"{file.name}: skipped {counted(strands, 'strand')} of its duplex reads.")


def first_records(stream: io.BufferedReader, source: str) -> BamRecords | None:
    _header(stream, source)
    return next(_primary_records(stream, source), None)


def _primary_records(stream: io.BufferedReader, source: str) -> Iterator[BamRecords]:
    count, rest = 0, np.empty(0, np.uint8)
    size = min(_FIRST_BLOCK_BYTES, lines.BLOCK_BYTES)
    while (data := lines.read_after(rest, stream, size)).size > rest.size:
        records, rest = leading_records(data)
        size = max(lines.BLOCK_BYTES, rest.size)
        if records and not records.are_valid():
            raise InvalidInput(f"{source}: damaged; a record after record {count} is not BAM")
        count += len(records)
        if int.from_bytes(rest[:4].data, "little") > MAX_RECORD_BYTES:
            raise LimitExceeded(
                f"{source}: record {count + 1} is past the limit of {MAX_RECORD_BYTES >> 20} MiB"
            )
        if (repeats := records.have(SECONDARY_OR_SUPPLEMENTARY)).any():
            records = records[~repeats]
        if records:
            yield records
    if rest.size:
        raise InvalidInput(f"{source}: record {count + 1} is cut short")


def _without_repeats(batches: Iterable[BamRecords], file: InputFile) -> Iterator[BamRecords]:
    before, skipped = [b""] * _REPEAT_DISTANCE, 0
    for records in batches:
        text = partial(_text_of, records, before)
        repeats = [
            place
            for place in np.flatnonzero(_may_be_repeats(records)).tolist()
            if text(place) in map(text, range(place - _REPEAT_DISTANCE, place))
        ]
        before = list(map(text, range(len(records) - _REPEAT_DISTANCE, len(records))))
        skipped += len(repeats)
        yield records[np.delete(np.arange(len(records)), repeats)] if repeats else records
    if skipped:
        file.warn(f"{file.name}: skipped {counted(skipped, 'record')} that it holds twice.")


def _may_be_repeats(records: BamRecords) -> NDArray[np.bool_]:
    """Compare flags and the ends of names. Nameless reads (`*`) never count as duplicates."""
    names = records.names
    marks = windows(records.data, 8)[names.stops - 8].view(">u8") ^ records.heads["flag"]
    alike = np.arange(len(records)) < _REPEAT_DISTANCE
    for distance in range(1, _REPEAT_DISTANCE + 1):
        alike[distance:] |= marks[distance:] == marks[:-distance]
    alike &= records.data[names.starts] != ord("*")
    return alike


def _text_of(records: BamRecords, before: list[bytes], place: int) -> bytes:
    if place < 0:
        return before[place]
    return records.data[records.starts[place] : records.stops[place]].tobytes()


def _has_duplex_reads(file: InputFile) -> bool:
    with file.open() as stream:
        _header(stream, file.name)
        batches = _primary_records(stream, file.name)
        return any(_DUPLEX in _duplex_values(find_tags(records, _TAGS)) for records in batches)


def _duplex_values(tags: Tags) -> NDArray[np.int8]:
    """Each record's `dx`, or 0. Its lowest byte is enough, whatever its width."""
    values = tags[b"dx"]
    return np.where(values.lengths > 1, values.letters[values.starts + 1], 0).astype(np.int8)


def _header(stream: io.BufferedReader, source: str) -> bytes:
    """Return the header's text, and leave the stream at the first record."""

    def take(size: int) -> bytes:
        if size > MAX_HEADER_BYTES:
            raise LimitExceeded(
                f"{source}: its BAM header is past the limit of {MAX_HEADER_BYTES >> 20} MiB"
            )
        if len(taken := stream.read(size)) < size:
            raise InvalidInput(f"{source}: cut short in its BAM header")
        return taken

    def number() -> int:
        return int.from_bytes(take(4), "little")

    take(len(BAM_START))
    text = take(number())
    for _ in range(number()):
        take(number() + 4)
    return text
