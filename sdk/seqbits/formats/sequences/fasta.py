"""Parses FASTA a block at a time, so that a chromosome is never held whole."""

import io
import re
from collections.abc import Iterator

import numpy as np

from seqbits.errors import LimitExceeded
from seqbits.formats.sequences import lines
from seqbits.io.inputs import InputFile
from seqbits.sequences.chunks import CHUNK_BASES, Chunk
from seqbits.sequences.reads import ReadSpans
from seqbits.sequences.texts import Texts, offsets_of

MAX_HEADER_BYTES = 2**20

BLANKS = b" \t\r\n\x1a"
"""White space, and the Ctrl-Z that Windows puts after the files that it joins."""

# A header may start within a line, since `cat` joins files that lack a final newline.
_HEADER = re.compile(rb">([^\r\n]*)")
# How many more bytes complete a no-break space or a byte-order mark that a block's end has split.
_REST_OF_MARK = {0xC2: 1, 0xEF: 2, 0xBB: 1}


def parse_fasta(stream: io.BufferedReader, file: InputFile) -> Iterator[ReadSpans | Chunk]:
    """Yield `ReadSpans` while each record is two tidy lines, and then unvalidated chunks."""
    text = lines.read_after(np.empty(0, np.uint8), stream)
    while tidy := lines.tidy_records(text, 2):
        yield tidy[0]
        text = lines.read_after(tidy[1], stream)
    yield from _any_records(text.tobytes(), stream, file)


def _any_records(block: bytes, stream: io.BufferedReader, file: InputFile) -> Iterator[Chunk]:
    unfinished_header, last_byte, warned = b"", b"\n", False
    while block:
        block = unfinished_header + block + stream.read(_REST_OF_MARK.get(block[-1], 0))
        # The pieces are bases that continue a record, then each new header and its bases.
        pieces = _HEADER.split(block) if b">" in block else [block]
        if not block.isascii():
            pieces[::2] = map(marks_as_spaces, pieces[::2])
        for before, header in zip([last_byte + pieces[0], *pieces[2::2]], pieces[1::2]):  # noqa: B905
            if not warned and before.rstrip(b" \t\x1a")[-1] not in b"\r\n":
                warned = True
                file.warn(
                    f"{file.name}: the header {header[:60].decode(errors='replace')!r} starts in "
                    "the middle of a line of bases. It was read as the start of a new record."
                )
        unfinished_header, last_byte = b"", pieces[-1].rstrip(b" \t\x1a")[-1:] or last_byte
        if not pieces[-1]:
            unfinished_header, last_byte = b">" + pieces[-2], b"\n"
            del pieces[-2:]
        if len(unfinished_header) > MAX_HEADER_BYTES:
            raise LimitExceeded(f"{file.name}: a header is over {MAX_HEADER_BYTES:,} bytes long")
        yield _pack(pieces)
        block = stream.read(CHUNK_BASES)
    if unfinished_header:
        yield _pack([b"", unfinished_header[1:], b""])


def marks_as_spaces(text: bytes) -> bytes:
    """No-break spaces come from web pages, and byte-order marks from files joined on Windows."""
    return text.replace("\N{NO-BREAK SPACE}".encode(), b"  ").replace("\ufeff".encode(), b"   ")


def _pack(pieces: list[bytes]) -> Chunk:
    sequences = [piece.translate(None, BLANKS) for piece in pieces[::2]]
    headers = Texts.of_bytes(pieces[1::2])
    return Chunk(b"".join(sequences), headers, b"", offsets_of(sequences)[1:-1])
