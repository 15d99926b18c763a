"""Writes soft-masked FASTA: repeats in lower case, along with whatever the input had so."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from seqbits.formats.sequences.reading import read_chunks
from seqbits.io.inputs import InputFile
from seqbits.sequences.intervals import Intervals, covered

_LINE = 60
_LOWER_CASE = np.uint8(0x20)


def write_masked(path: Path, files: Sequence[InputFile], mask: Intervals) -> None:
    """`mask` has positions that run through all the records."""
    position, unwritten = 0, b""
    with path.open("wb") as stream:
        for file in files:
            # A file that is all in lower case has no mask; some databases write every base so.
            is_masked = any(base in chunk.bases for chunk in read_chunks(file) for base in b"ACGT")
            for chunk in read_chunks(file):
                letters = np.frombuffer(chunk.bases if is_masked else chunk.bases.upper(), np.uint8)
                lower = covered(mask, position, position + len(letters))
                bases, position = (letters | lower * _LOWER_CASE).tobytes(), position + len(letters)
                pieces = (bases[a:b] for a, b in pairwise([0, *chunk.starts.tolist(), len(bases)]))
                unwritten += next(pieces)
                for header, piece in zip(chunk.headers, pieces, strict=True):
                    stream.write(wrapped(unwritten) + f">{header}\n".encode())
                    unwritten = piece
                whole_lines = len(unwritten) - len(unwritten) % _LINE
                stream.write(wrapped(unwritten[:whole_lines]))
                unwritten = unwritten[whole_lines:]
        stream.write(wrapped(unwritten))


def wrapped(bases: bytes) -> bytes:
    """The lines of a FASTA record's sequence."""
    return b"\n".join([*(bases[at : at + _LINE] for at in range(0, len(bases), _LINE)), b""])


def excerpts(files: Sequence[InputFile], intervals: Intervals) -> Iterator[bytes]:
    """The bases of each interval, in upper case. The intervals are in order and apart."""
    position, pieces = 0, []
    for chunk in read_chunks(files):
        end = position + len(chunk.bases)
        first, stop = (
            np.searchsorted(intervals[:, 1], position, "right"),
            np.searchsorted(intervals[:, 0], end),
        )
        for start, last in intervals[first:stop].tolist():
            pieces.append(chunk.bases[max(start - position, 0) : last - position])
            if last <= end:
                yield b"".join(pieces).upper()
                pieces.clear()
        position = end
