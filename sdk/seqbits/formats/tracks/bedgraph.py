"""Writes bedGraph, with records in the order that bedGraphToBigWig needs: by their names' bytes."""

import math
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from seqbits.results.tracks import Track

_BINS_AT_ONCE = 1 << 16


@contextmanager
def write_bedgraph(path: Path) -> Iterator[Callable[[Track], None]]:
    """Gives a function that adds a track."""
    pieces: list[tuple[str, int, int]] = []
    with tempfile.TemporaryFile(dir=path.parent) as spool:

        def add(track: Track) -> None:
            for first in range(0, len(track.bits), _BINS_AT_ONCE):
                pieces.append((track.name, spool.tell(), spool.write(_lines(track, first))))

        yield add
        with path.open("wb") as stream:
            for _, offset, size in sorted(pieces):
                spool.seek(offset)
                stream.write(spool.read(size))


def _lines(track: Track, first: int) -> bytes:
    name, step, length = track.name, track.step, track.length
    bits = track.bits[first : first + _BINS_AT_ONCE].tolist()
    return "".join(
        f"{name}\t{start}\t{min(start + step, length)}\t{value:.4f}\n"
        for start, value in zip(range(first * step, length, step), bits, strict=False)
        if not math.isnan(value)
    ).encode()
