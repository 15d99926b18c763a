"""FASTA, parsed a block at a time, so that a chromosome is never held whole."""

import re
from collections.abc import Iterator
from typing import IO

from seqbits.errors import LimitExceeded
from seqbits.sequences.chunks import CHUNK_BASES, Chunk
from seqbits.sequences.texts import Texts, offsets_of

MAX_HEADER_BYTES = 2**20

# Not anchored to a line's start: `cat` joins files that lack a final newline.
_HEADER = re.compile(rb">([^\r\n]*)")

INVISIBLE = " \t\r\n\N{NO-BREAK SPACE}\N{BYTE ORDER MARK}\x1a".encode()
"""White space, and what Windows leaves between and after the files that it joins."""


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


def _pack(pieces: list[bytes]) -> Chunk:
    sequences = [piece.translate(None, INVISIBLE) for piece in pieces[::2]]
    headers = Texts.of_bytes(pieces[1::2])
    return Chunk(b"".join(sequences), headers, b"", offsets_of(sequences)[1:-1])
