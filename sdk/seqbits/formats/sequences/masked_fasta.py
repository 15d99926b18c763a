"""Writes soft-masked FASTA: regions in lower case, and all else in upper case."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from seqbits.parameters.profile import MAX_BASES
from seqbits.sequences.chunks import Chunk, whole_records

_LINE = 60


def write_masked(path: Path, chunks: Iterable[Chunk], regions: Iterable[NDArray[np.void]]) -> None:
    """`regions` has one array of regions for each record, in order."""
    records = (
        record
        for batch in whole_records(chunks, max_length=MAX_BASES)
        for record in zip(batch.headers, batch.sequences(), strict=True)
    )
    with path.open("wb") as stream:
        for (header, bases), own_regions in zip(records, regions, strict=True):
            letters = bytearray(bases.upper())
            for start, end in own_regions[["start", "end"]].tolist():
                letters[start:end] = letters[start:end].lower()
            stream.write(f">{header}\n".encode())
            starts = range(0, len(letters), _LINE)
            stream.writelines(letters[start : start + _LINE] + b"\n" for start in starts)
