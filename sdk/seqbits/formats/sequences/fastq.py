"""Parses FASTQ a block at a time, without a Python loop over the reads."""

from collections.abc import Iterator
from typing import IO

import numpy as np

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.sequences.fasta import BLANKS, marks_as_spaces
from seqbits.sequences.chunks import CHUNK_BASES, Chunk
from seqbits.sequences.texts import Texts

MAX_RECORD_BYTES = 256 * 2**20
MAX_RECORD_LINES = 1_000_000

_BLOCK_BYTES = 2 * CHUNK_BASES


def parse_fastq(stream: IO[bytes], source: str) -> Iterator[Chunk]:
    records = 0
    unfinished = b""
    at_end = False
    while not at_end:
        block = _read_on(stream, len(unfinished))
        at_end = not block
        text = unfinished + (block or b"\n")
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        chunk, unfinished = _regular_records(text) or _any_records(text, source, records)
        records += len(chunk.headers)
        yield chunk
        if len(unfinished) >= MAX_RECORD_BYTES or unfinished.count(b"\n") > MAX_RECORD_LINES:
            raise LimitExceeded(
                f"{source}: record {records + 1} is past the limit of "
                f"{MAX_RECORD_BYTES >> 20} MiB or {MAX_RECORD_LINES:,} lines"
            )
    chunk, unfinished = _any_records(unfinished, source, records)
    if marks_as_spaces(unfinished).strip(BLANKS):
        raise InvalidInput(f"{source}: record {records + len(chunk.headers) + 1} is cut short")
    yield chunk


def _read_on(stream: IO[bytes], left_over: int) -> bytes:
    """Read a block, or as many bytes as are left over, so that a huge read takes linear time.

    Each line costs memory to parse, so reading stops once there are more than a record may have.
    """
    blocks, lines = [stream.read(_BLOCK_BYTES)], 0
    while len(blocks) * _BLOCK_BYTES < left_over and lines <= MAX_RECORD_LINES:
        lines += blocks[-1].count(b"\n") + blocks[-1].count(b"\r")
        blocks.append(stream.read(_BLOCK_BYTES))
    return b"".join(blocks)


def _regular_records(text: bytes) -> tuple[Chunk, bytes] | None:
    """The records and the rest of the text, if there are any and each is four clean lines."""
    letters = np.frombuffer(text, np.uint8)
    stops = np.flatnonzero(letters == ord("\n"))
    stops = stops[: stops.size - stops.size % 4]
    if not stops.size:
        return None
    starts = np.append(0, stops[:-1] + 1)
    if np.any(letters[starts[0::4]] != ord("@")) or np.any(letters[starts[2::4]] != ord("+")):
        return None
    headers = Texts.gather(text, starts[0::4] + 1, stops[0::4])
    bases, qualities = (Texts.gather(text, starts[line::4], stops[line::4]) for line in (1, 3))
    if np.any(bases.offsets != qualities.offsets) or b" " in bases.data or b"\t" in bases.data:
        return None
    return Chunk(bases.data, headers, qualities.data, bases.starts), text[stops[-1] + 1 :]


def _any_records(text: bytes, source: str, records_before: int) -> tuple[Chunk, bytes]:
    """Parse a line at a time, which is slower but copes with blank, padded or wrapped lines."""
    *lines, open_line = marks_as_spaces(text).split(b"\n")
    headers: list[bytes] = []
    sequences: list[bytes] = []
    qualities = bytearray()
    used = 0
    header, sequence, quality = b"", bytearray(), None

    def refusal(cause: str) -> InvalidInput:
        return InvalidInput(f"{source}: record {records_before + len(headers) + 1} {cause}")

    for count, line in enumerate((line.lstrip(BLANKS).rstrip() for line in lines), 1):
        if not header:
            if line and not line.startswith(b"@"):
                raise refusal("does not start with '@'")
            header = line
        elif quality is not None:
            quality += line
        elif line.startswith(b"+"):
            quality = bytearray()
        elif line.startswith(b"@"):
            raise refusal("has no '+' line")
        else:
            sequence += line.translate(None, BLANKS)
        if quality is not None and len(quality) >= len(sequence):
            if len(quality) > len(sequence):
                raise refusal("does not have one quality for each of its bases")
            headers.append(header[1:])
            sequences.append(bytes(sequence))
            qualities += quality
            header, sequence, quality = b"", bytearray(), None
        if not header:
            used = count
    bases = Texts.of_bytes(sequences)
    chunk = Chunk(bases.data, Texts.of_bytes(headers), bytes(qualities), bases.starts)
    return chunk, b"\n".join([*lines[used:], open_line])
