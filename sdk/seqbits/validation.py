"""What makes a stream of chunks DNA. Files and request streams pass the same check."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.sequences import Chunk

MAX_NAME_LENGTH = 1000

_LETTERS = b"ACGTURYSWKMBDHVNX"
_NUCLEOTIDES = _LETTERS + _LETTERS.lower() + b"-."
_AMINO_ACIDS_ONLY = b"EFILPQ*efilpq"


def validated(chunks: Iterable[Chunk], source: str) -> Iterator[Chunk]:
    """Refuse what is not DNA, naming its place. Records without a header get their number."""
    records = 0
    open_header, open_length = "", 0  # The record that the next chunk may continue.
    for chunk in chunks:
        _check_names(chunk, source, records)
        chunk = _numbered(chunk, records)
        if not records and chunk.bases and chunk.starts[:1].tolist() != [0]:
            raise InvalidInput(f"{source}: there are bases before the first record starts")
        if stray := chunk.bases.translate(None, _NUCLEOTIDES):
            offset = chunk.bases.index(stray[:1])
            started = int(np.searchsorted(chunk.starts, offset, side="right"))
            name = [open_header, *chunk.headers][started].split()[0]
            base = offset - [-open_length, *chunk.starts][started]
            place = f"record {records + started} ({name[:60]!r}), base {base + 1}"
            raise InvalidInput(f"{source}: {place}: {_describe(stray[0])}")
        open_length += len(chunk.bases)
        if chunk.headers:
            open_header, open_length = chunk.headers[-1], len(chunk.bases) - int(chunk.starts[-1])
        records += len(chunk.headers)
        yield replace(chunk, source=source)


def _numbered(chunk: Chunk, records_before: int) -> Chunk:
    if chunk.headers and all(map(str.strip, chunk.headers)):
        return chunk
    headers = list(map(str, range(records_before + 1, records_before + 1 + len(chunk.starts))))
    if chunk.headers:
        headers = [given.strip() or own for given, own in zip(chunk.headers, headers, strict=True)]
    return replace(chunk, headers=headers)


def _check_names(chunk: Chunk, source: str, records_before: int) -> None:
    if max(map(len, chunk.headers), default=0) <= MAX_NAME_LENGTH:
        return
    for number, header in enumerate(chunk.headers, records_before + 1):
        if any(len(name) > MAX_NAME_LENGTH for name in header.split()[:1]):
            raise LimitExceeded(
                f"{source}: record {number} has a name of over {MAX_NAME_LENGTH:,} characters"
            )


def _describe(letter: int) -> str:
    shown = repr(bytes([letter]))[1:]
    hint = "; this looks like protein, not DNA" if letter in _AMINO_ACIDS_ONLY else ""
    return f"{shown} is not a nucleotide{hint}"
