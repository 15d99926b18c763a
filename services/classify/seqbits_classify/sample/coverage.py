"""What is kept of a sample as its reads stream past. It does not grow with their number."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.sequences.packed import PackedReads
from seqbits_classify.kernels.calls import Calls
from seqbits_classify.kernels.pieces import LONG_READ, Pieces
from seqbits_classify.kernels.sample.windows import (
    KEPT,
    KEPT_PIECE,
    VACANT,
    WHOLE_READ,
    WINDOW,
    WINDOWS,
    Genomes,
    add_pieces,
    find_windows,
    join_kept,
)

_SHORT_KEPT = 2
_BYTES_PER_KEPT_PIECE = 2 * KEPT_PIECE.itemsize + 1500
"""Most of it is needed at the end, for the piece's alignments to several species."""


class Subsample(NamedTuple):
    """The kept pieces, and how much of the sample each stands for."""

    sequences: PackedReads
    species: NDArray[np.int64]
    """The best species of its read."""
    pieces: NDArray[np.float64]
    bases: NDArray[np.float64]
    reads: NDArray[np.float64]
    unplaced_bases: NDArray[np.int64]
    """For each species, of the mates and tiles of its reads that do not match it."""


class Coverage:
    """A species gets its windows with its first read."""

    def __init__(self, genomes: Genomes, species: int, reserve: Callable[[int], None]) -> None:
        self._genomes, self._reserve = genomes, reserve
        self._slots = np.full(species, -1)
        self._species: list[int] = []
        self._windows = np.empty(0, WINDOW)
        self._kept, self._count = np.empty(0, KEPT_PIECE), 0
        self._unplaced_bases = np.zeros(species, np.int64)
        self.reference_bases = np.zeros(genomes.offsets.size, np.int64)

    def add(self, calls: Calls, pieces: Pieces) -> None:
        rows, nearest = pieces.rows, np.ascontiguousarray(calls["nearest"])
        reached = np.bincount(nearest + 1, minlength=self._slots.size + 1)[1:] > 0
        self._make_room(np.flatnonzero(reached & (self._slots < 0)), rows.size)
        found = np.empty(rows.size, np.int64)
        sums = self._unplaced_bases, self.reference_bases
        find_windows(rows, nearest, self._genomes, self._slots, *sums, found)
        shares = WHOLE_READ // np.bincount(rows["fragment"], minlength=calls.size)
        self._count = add_pieces(*pieces, found, shares, self._windows, self._kept, self._count)

    def subsample(self) -> Subsample:
        """In an order that does not depend on that of the reads."""
        species = np.flatnonzero(self._slots >= 0)
        windows = self._windows.reshape(-1, WINDOWS)[self._slots[species]].ravel()
        used = np.flatnonzero(windows["pieces"])
        windows = windows[used]
        is_kept, rows = windows["keys"][:, ::-1] != VACANT, windows["rows"][:, ::-1]
        # Tiles need the others to overlap, and so do stacks of equal reads to be weighed fairly.
        is_plain = windows["bases"] < LONG_READ * windows["pieces"]
        is_plain &= (self._kept["copies"][rows] * is_kept).max(axis=1, initial=0) == 1
        is_kept[is_plain, _SHORT_KEPT:] = False
        kept = self._kept[rows[is_kept]]
        window = np.nonzero(is_kept)[0]
        bounds = np.append(0, np.cumsum(kept["length"]))
        packed = np.zeros(bounds[-1] // 4 + 8, np.uint8)
        join_kept(kept, bounds, packed)
        nothing = np.empty((0, 2), np.int64), np.full(kept.size, np.nan, np.float32)
        share = kept["copies"] / np.bincount(window, kept["copies"])[window]
        return Subsample(
            PackedReads(packed[: -(-bounds[-1] // 4)], bounds, *nothing),
            species[used[window] // WINDOWS],
            share * windows["pieces"][window],
            share * windows["bases"][window],
            share * windows["reads"][window] / WHOLE_READ,
            self._unplaced_bases.copy(),
        )

    def _make_room(self, newcomers: NDArray[np.intp], pieces: int) -> None:
        self._slots[newcomers] = len(self._species) + np.arange(newcomers.size)
        self._species += newcomers.tolist()
        windows = WINDOWS * len(self._species)
        rows = min(self._count + pieces, KEPT * windows)
        self._reserve(3 * windows * WINDOW.itemsize + rows * _BYTES_PER_KEPT_PIECE)
        if (held := self._windows.size) < windows:
            self._windows.resize(max(windows, 2 * held), refcheck=False)
            self._windows["keys"][held:] = VACANT
        if self._kept.size < rows:
            self._kept.resize(max(rows, self._kept.size * 3 // 2), refcheck=False)
