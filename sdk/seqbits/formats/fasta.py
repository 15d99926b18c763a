"""FASTA, parsed a block at a time, so that a chromosome is never held whole."""

import re
from collections.abc import Iterator
from typing import IO

from seqbits.errors import LimitExceeded
from seqbits.sequences import CHUNK_BASES, Chunk, offsets_of

MAX_HEADER_BYTES = 2**20

# Not anchored to a line's start: `cat` joins files that lack a final newline.
_HEADER = re.compile(rb">([^\r\n]*)")
_WHITE_SPACE = b" \t\r\n"


def parse_fasta(stream: IO[bytes], source: str) -> Iterator[Chunk]:
    unfinished_header = b""
    while block := stream.read(CHUNK_BASES):
        block = unfinished_header + block
        # Sequence, then a header and its sequence for each record that starts here.
        pieces = _HEADER.split(block) if b">" in block else [block]
        unfinished_header = b""
        if not pieces[-1]:
            unfinished_header = b">" + pieces[-2]
            del pieces[-2:]
        if len(unfinished_header) > MAX_HEADER_BYTES:
            raise LimitExceeded(f"{source}: a header is over {MAX_HEADER_BYTES:,} bytes long")
        yield _pack(pieces)
    if unfinished_header:
        yield _pack([b"", unfinished_header[1:], b""])


def decode_headers(lines: bytes) -> list[str]:
    """Bytes that are not UTF-8 become escapes, so that distinct names stay distinct."""
    return lines.decode(errors="backslashreplace").split("\n")


def _pack(pieces: list[bytes]) -> Chunk:
    sequences = [piece.translate(None, _WHITE_SPACE) for piece in pieces[::2]]
    headers = decode_headers(b"\n".join(pieces[1::2])) if len(pieces) > 1 else []
    return Chunk(b"".join(sequences), headers, b"", offsets_of(sequences)[1:-1])
