"""The copy model on one window: its copies, each base's information content, and the regions."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from seqbits.results.repeats import RANGE
from seqbits.results.tables import Rows
from seqbits_profile.kernels.repeats.chains import chain
from seqbits_profile.kernels.repeats.copies import (
    BATCH,
    COPY_ALIGNMENT,
    DIAGONALS,
    CopySearch,
    Target,
    find_copies,
)
from seqbits_profile.kernels.repeats.extension import BLOCK
from seqbits_profile.kernels.repeats.information import UNIT, Intervals, Units, Window, segment
from seqbits_profile.kernels.repeats.occurrences import list_seeds
from seqbits_profile.kernels.repeats.paralogues import find_paralogues
from seqbits_profile.kernels.repeats.settings import COPY
from seqbits_profile.kernels.repeats.tiling import STRETCH, Stretches, Tiling, cut, predict, tile
from seqbits_profile.repeats.packed import CORE, Core, PackedGenome, intervals_of
from seqbits_profile.repeats.seeding import room_for_seeds

_PRICE, _HIGH_PRICE = np.int16(COPY.price * UNIT), np.int16(COPY.high_price * UNIT)


class CopyModel:
    def __init__(self, window: Window, seeded: Intervals, target: Target) -> None:
        """Find the copies of a window from the seeds in the ranges `seeded`."""
        size, seeds = window.end - window.start, room_for_seeds()
        search = room_for_copies(size)
        count = list_seeds(window.packed, seeded, window.end, target.table.shape, seeds)
        found = search.alignments[: find_copies(window, seeds, count, target, search)]
        used = search.blocks[: found["stop"].max(initial=0)]
        chains, blocks = chain(window, target.packed, sorted_by(found, found["start"]), used)
        chains = chains.compress(chains["saved"] > target.address)
        chains = sorted_by(chains, chains["saved"])
        self._is_paralogue = find_paralogues(window.packed, target.packed, chains, blocks)
        is_certain = chains["saved"] > target.address + COPY.counted_bits * UNIT

        self._window = window
        self.occurrences = search.occurrences
        self.copies = Tiling(
            target.packed,
            target.unknown,
            chains,
            blocks,
            best=np.empty(size, np.int32),
            depth=np.empty(size, np.uint8),
        )
        tile(window, self.copies, is_certain & ~self._is_paralogue)
        self.values: Units = window.background.copy()
        """Each base's information content, given its best copy if it has one."""
        predict(window, self.copies, self.values)

    def stretches(self, core: Core, allowed: Intervals, many: NDArray[np.bool_]) -> Stretches:
        """The regions within `allowed` and the core, cut where the best copy or `many` changes."""
        window = self._window
        # The last price is that of `NO_COPY`, which is -1.
        prices = np.where(np.append(self._is_paralogue, True), _HIGH_PRICE, _PRICE)
        gains = window.background - self.values - prices.take(self.copies.best)
        gains = np.maximum(gains, -COPY.most_lost_bits * UNIT)
        regions = regions_of(window, gains, allowed, COPY.entry_bits * UNIT).clip(*core)
        found = np.empty(len(regions) + len(many) // COPY.min_stretch, STRETCH)
        found = found[: cut(window, self.copies, many, regions, found)]
        return found.compress(found["aligned"] > 0)


def room_for_copies(size: int) -> CopySearch:
    return CopySearch(
        np.empty(size // 2 + 1, COPY_ALIGNMENT),
        np.empty(2 * size + 2, BLOCK),
        effort=np.zeros(size, np.uint8),
        occurrences=np.zeros(size, np.uint32),
        followed=np.zeros((DIAGONALS, 2), np.int64),
        hits=np.empty((BATCH * COPY.max_hits + 1, 2), np.int64),
    )


def regions_of(window: Window, gains: Units, allowed: Intervals, entry: int) -> Intervals:
    regions = np.empty((len(gains) // 2 + 1, 2), np.int64)
    return regions[: segment(gains, window.start, allowed, entry, regions)]


def sorted_by(rows: NDArray[np.void], keys: NDArray[np.number]) -> NDArray[np.void]:
    return rows.take(np.argsort(keys, kind="stable"))


def place_copies(rows: Rows, stretches: Stretches, target: PackedGenome) -> None:
    """Fill in the record, range and strand of each row's best copy."""
    copies = target.rows(RANGE, np.sort(np.abs(intervals_of(stretches, "copy_"))))
    rows[["copy_record", "copy_start", "copy_end"]] = copies
    rows["copy_reverse"] = stretches["copy_start"] < 0


def rejoined(
    rows: NDArray[np.void], genome: PackedGenome, join: Callable[[np.void, np.void], bool]
) -> NDArray[np.void]:
    """Offer `join` each two rows that a window's edge has parted.

    If they belong together, it extends the second over the first and returns true.
    """
    ends, kept = rows["end"], np.ones(len(rows), bool)
    touching = np.flatnonzero((ends[:-1] % CORE == 0) & (ends[:-1] == rows["start"][1:]))
    for at in touching[~np.isin(ends[touching], genome.offsets)]:
        kept[at] = not join(rows[at], rows[at + 1])
    return rows.compress(kept)


def join_collinear(first: np.void, second: np.void) -> bool:
    """Join two stretches for `rejoined`, if the second's copy continues the first's."""
    gap = second["copy_start"] - first["copy_end"]
    goes_on = all(second[edge] > first[edge] for edge in ("copy_start", "copy_end"))
    if first["target_run"] != second["target_run"] or abs(gap) > COPY.max_gap or not goes_on:
        return False
    for field in "start", "aligned_start", "copy_start":
        second[field] = first[field]
    for field in "matches", "aligned", "unknown":
        second[field] += first[field]
    return True
