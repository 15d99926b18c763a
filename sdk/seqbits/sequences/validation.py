"""Checks that a stream of chunks is DNA. Files and request streams get the same check."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.sequences.chunks import Chunk, R, Records
from seqbits.sequences.texts import Texts

MAX_NAME_LENGTH = 1000

_LETTERS = b"ACGTURYSWKMBDHVNX"
_NUCLEOTIDES = _LETTERS + _LETTERS.lower() + b"-."
_HIGHEST_QUALITY = ord("~") - ord("!")
_HINTS = {
    b"EFILPQ*efilpq": "; this looks like protein, not DNA",
    b"0123456789": "; remove any line numbers",
    b";#": "; remove any comment lines",
    b"=": "; it stands for a reference's base, so give the reads from before `samtools calmd -e`",
}


def validated(
    chunks: Iterable[R], source: str, records: int = 0, *, named: bool = True
) -> Iterator[R]:
    """Refuse what is not DNA, naming its place. If `named`, every record comes out with a name.

    `records` is how many the source had before these.
    """
    open_header, open_length = Texts.of([""]), 0  # The record that the next chunk may continue.
    for chunk in chunks:
        headers = _named_headers(chunk, source, records) if named else chunk.headers
        chunk = replace(chunk, headers=headers, source=source)  # type: ignore[type-var]
        if not records and chunk.size and chunk.starts[:1].tolist() != [0]:
            raise InvalidInput(f"{source}: there are bases before the first record starts")
        if isinstance(chunk, Chunk) and (
            fault := stray_base(chunk.bases) or _stray_quality(chunk.qualities)
        ):
            offset, cause = fault
            started = int(np.searchsorted(chunk.starts, offset, side="right"))
            name = [*open_header, *chunk.headers][started].split()[0]
            base = offset - [-open_length, *chunk.starts][started]
            place = f"record {records + started} ({name[:60]!r}), base {base + 1}"
            raise InvalidInput(f"{source}: {place}: {cause}")
        open_length += chunk.size
        if chunk.headers:
            open_header, open_length = chunk.headers[-1:], chunk.size - int(chunk.starts[-1])
        records += len(chunk)
        yield chunk


def _named_headers(chunk: Records, source: str, records_before: int) -> Texts:
    """A record that has no name gets its number."""
    first = records_before + 1
    if not chunk.headers:
        return Texts.numerals(first, first + chunk.starts.size)
    lengths = chunk.headers.first_words.lengths
    if lengths.max() > MAX_NAME_LENGTH:
        raise LimitExceeded(
            f"{source}: record {first + np.argmax(lengths > MAX_NAME_LENGTH)} has a name of "
            f"over {MAX_NAME_LENGTH:,} bytes"
        )
    if lengths.all():
        return chunk.headers
    return Texts.of(text.strip() or str(number) for number, text in enumerate(chunk.headers, first))


def stray_base(bases: bytes) -> tuple[int, str] | None:
    """The offset of the first byte that is not a nucleotide, and a message about it."""
    if not (stray := bases.translate(None, _NUCLEOTIDES)[:1]):
        return None
    hint = next((hint for letters, hint in _HINTS.items() if stray in letters), "")
    return bases.index(stray), f"{repr(stray)[1:]} is not a nucleotide{hint}"


def _stray_quality(qualities: bytes) -> tuple[int, str] | None:
    scores = np.frombuffer(qualities, np.uint8) - ord("!")
    if scores.max(initial=0) <= _HIGHEST_QUALITY:
        return None
    offset = int(np.argmax(scores > _HIGHEST_QUALITY))
    return offset, f"{repr(qualities[offset : offset + 1])[1:]} is not a Phred+33 quality"
