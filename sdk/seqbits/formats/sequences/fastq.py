"""Parses FASTQ a block at a time, without a Python loop over the reads."""

import io
from collections.abc import Iterator

import numpy as np

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.sequences import lines
from seqbits.formats.sequences.fasta import BLANKS, marks_as_spaces
from seqbits.sequences.chunks import Chunk
from seqbits.sequences.reads import ReadSpans
from seqbits.sequences.spans import Letters
from seqbits.sequences.texts import Texts

MAX_RECORD_BYTES = 256 * 2**20
MAX_RECORD_LINES = 1_000_000


def parse_fastq(stream: io.BufferedReader, source: str) -> Iterator[ReadSpans | Chunk]:
    """Yield whole records: tidy ones as `ReadSpans`, and others as unvalidated chunks."""
    records, rest = 0, np.empty(0, np.uint8)
    while (text := lines.read_after(rest, stream)).size > rest.size:
        part: ReadSpans | Chunk
        if tidy := lines.tidy_records(text, 4) or _tidy_but_for_line_ends(text):
            part, rest = tidy
        else:
            part, unfinished = _read_on(text.tobytes(), stream, source, records)
            rest = np.frombuffer(unfinished, np.uint8)
        records += len(part.headers)
        yield part
    chunk, unfinished = _any_records(rest.tobytes() + b"\n", source, records)
    if marks_as_spaces(unfinished).strip(BLANKS):
        raise InvalidInput(f"{source}: record {records + len(chunk.headers) + 1} is cut short")
    yield chunk


def _tidy_but_for_line_ends(text: Letters) -> tuple[ReadSpans, Letters] | None:
    unix = _with_newlines(text.tobytes())
    return lines.tidy_records(np.frombuffer(unix, np.uint8), 4) if len(unix) < text.size else None


def _with_newlines(text: bytes) -> bytes:
    """A last CR may be half of a CRLF, so it waits for the next block."""
    if b"\r" not in text:
        return text
    unix = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return unix[:-1] + b"\r" if text.endswith(b"\r") else unix


def _read_on(
    text: bytes, stream: io.BufferedReader, source: str, records_before: int
) -> tuple[Chunk, bytes]:
    """Read until a record is whole. The text doubles each time, to keep the time linear."""
    chunk, text = _any_records(text, source, records_before)
    while not chunk.headers and stream.peek():
        if len(text) >= MAX_RECORD_BYTES or text.count(b"\n") > MAX_RECORD_LINES:
            raise LimitExceeded(
                f"{source}: record {records_before + 1} is past the limit of "
                f"{MAX_RECORD_BYTES >> 20} MiB or {MAX_RECORD_LINES:,} lines"
            )
        text += _more(stream, min(len(text), MAX_RECORD_BYTES - len(text)))
        chunk, text = _any_records(text, source, records_before)
    return chunk, text


def _more(stream: io.BufferedReader, size: int) -> bytes:
    """Read a block or more, up to `size`. Lines cost memory, so too many of them stop it."""
    blocks, line_ends = [stream.read(lines.BLOCK_BYTES)], 0
    while len(blocks) * lines.BLOCK_BYTES < size and line_ends <= MAX_RECORD_LINES:
        line_ends += blocks[-1].count(b"\n") + blocks[-1].count(b"\r")
        blocks.append(stream.read(lines.BLOCK_BYTES))
    return b"".join(blocks)


def _any_records(text: bytes, source: str, records_before: int) -> tuple[Chunk, bytes]:
    """Parse a line at a time, which is slower but copes with blank, padded or wrapped lines."""
    *whole_lines, open_line = marks_as_spaces(_with_newlines(text)).split(b"\n")
    headers: list[bytes] = []
    sequences: list[bytes] = []
    qualities = bytearray()
    used = 0
    header, sequence, quality = b"", bytearray(), None

    def refusal(cause: str) -> InvalidInput:
        return InvalidInput(f"{source}: record {records_before + len(headers) + 1} {cause}")

    for count, line in enumerate((line.lstrip(BLANKS).rstrip() for line in whole_lines), 1):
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
    return chunk, b"\n".join([*whole_lines[used:], open_line])
