"""FASTQ, parsed a block at a time with no Python step for each read."""

from collections.abc import Iterator
from typing import IO

import numpy as np

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.fasta import decode_headers
from seqbits.sequences import CHUNK_BASES, Chunk, offsets_of

MAX_RECORD_BYTES = 256 * 2**20
MAX_RECORD_LINES = 1_000_000

_BLOCK_BYTES = 2 * CHUNK_BASES


def parse_fastq(stream: IO[bytes], source: str) -> Iterator[Chunk]:
    records = 0
    unfinished = b""
    at_end = False
    while not at_end:
        # Reading as much again as is left over keeps a very long read linear.
        block = stream.read(max(_BLOCK_BYTES, len(unfinished)))
        at_end = not block
        text = unfinished + (block or b"\n")
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        lines = text.split(b"\n")
        open_line = lines.pop()
        used = len(lines) - len(lines) % 4
        if at_end or (chunk := _pack(lines[:used])) is None:
            tidy, used = _tidy(lines, source, records)
            chunk = _pack(tidy)
        if chunk is not None:
            records += len(chunk.headers)
            yield chunk
        unfinished = b"\n".join([*lines[used:], open_line])
        if len(unfinished) >= MAX_RECORD_BYTES or len(lines) - used > MAX_RECORD_LINES:
            raise LimitExceeded(
                f"{source}: record {records + 1} is past the limit of "
                f"{MAX_RECORD_BYTES >> 20} MiB or {MAX_RECORD_LINES:,} lines"
            )
    if unfinished.strip():
        raise InvalidInput(f"{source}: record {records + 1} is cut short")


def _pack(lines: list[bytes]) -> Chunk | None:
    """The records, if there are any and each is exactly four clean lines."""
    headers, sequences, pluses, qualities = (lines[line::4] for line in range(4))
    header_text, bases, offsets = b"\n".join(headers), b"".join(sequences), offsets_of(sequences)
    regular = (
        _all_start_with(b"@", header_text, len(headers))
        and _all_start_with(b"+", b"\n".join(pluses), len(headers))
        and np.array_equal(offsets, offsets_of(qualities))
        and b" " not in bases
        and b"\t" not in bases
    )
    if not regular:
        return None
    names = decode_headers(header_text[1:].replace(b"\n@", b"\n"))
    return Chunk(bases, names, b"".join(qualities), offsets[:-1])


def _all_start_with(mark: bytes, text: bytes, lines: int) -> bool:
    return text.startswith(mark) and text.count(b"\n" + mark) == lines - 1


def _tidy(lines: list[bytes], source: str, records_before: int) -> tuple[list[bytes], int]:
    """Rewrite records with blank, padded or wrapped lines as four lines each.

    Also returns how many lines that took; the rest belong to a record that is not complete yet.
    """
    tidy: list[bytes] = []
    used = 0
    header, sequence, quality = b"", bytearray(), None
    for count, line in enumerate(map(bytes.strip, lines), 1):
        place = f"{source}: record {records_before + len(tidy) // 4 + 1}"
        if not header:
            if line and not line.startswith(b"@"):
                raise InvalidInput(f"{place} does not start with '@'")
            header = line
        elif quality is not None:
            quality += line
        elif line.startswith(b"+"):
            quality = bytearray()
        elif line.startswith(b"@"):
            raise InvalidInput(f"{place} has no '+' line")
        else:
            sequence += line.translate(None, b" \t")
        if quality is not None and len(quality) >= len(sequence):
            if len(quality) > len(sequence):
                raise InvalidInput(f"{place} does not have one quality for each of its bases")
            tidy += [header, bytes(sequence), b"+", bytes(quality)]
            header, sequence, quality = b"", bytearray(), None
        if not header:
            used = count
    return tidy, used
