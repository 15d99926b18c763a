"""Groups repeats into families, by which are copies of which."""

import numpy as np
from numpy.typing import NDArray

from seqbits.sequences.intervals import Intervals
from seqbits_profile.kernels.repeats.groups import Numbers, connect

_MUTUAL = 2 / 3
"""Two repeats are of one family if a copy of one covers this much of both."""


def find_families(
    intervals: Intervals, links: NDArray[np.uint32]
) -> tuple[Numbers, NDArray[np.bool_]]:
    """Each interval's family, from 1 by size, and whether it is its family's representative.

    A link is a position in one interval, and the range of a copy of that interval.
    """
    starts, ends = intervals.T.copy()
    lengths = ends - starts
    ones = np.searchsorted(starts, links[:, 0], "right") - 1
    copy_starts, copy_ends = links[:, 1].astype(np.int64), links[:, 2].astype(np.int64)
    others = np.maximum(np.searchsorted(starts, (copy_starts + copy_ends) // 2, "right") - 1, 0)
    shared = np.minimum(ends[others], copy_ends) - np.maximum(starts[others], copy_starts)
    is_within = shared >= _MUTUAL * lengths[ones]
    is_mutual = is_within & (shared >= _MUTUAL * lengths[others])

    # Joining whatever overlaps would chain all families together through nested insertions.
    groups = np.arange(len(intervals))
    connect(groups, ones[is_mutual], others[is_mutual])
    sizes = np.bincount(groups, lengths, len(intervals))
    # A group of fragments joins the one larger group that it lies within, but never two.
    parts, wholes = groups[ones], groups[others]
    is_part = (2 * shared >= lengths[ones]) & (sizes[wholes] > sizes[parts])
    parts, wholes = parts[is_part], wholes[is_part]
    chosen = _best_of_each(parts, sizes[wholes])
    core_sizes = sizes[groups]
    connect(groups, parts[chosen], wholes[chosen])

    # The representative is the member of the largest group that the most bases are a copy of.
    support = np.bincount(others[is_mutual], shared[is_mutual], len(intervals))
    representatives = _best_of_each(groups, lengths, support, core_sizes)
    sizes = np.bincount(groups, lengths, len(intervals))[groups[representatives]]
    numbers, is_representative = np.zeros(len(intervals), np.int64), np.zeros(len(intervals), bool)
    largest_first = representatives[np.argsort(-sizes, kind="stable")]
    numbers[groups[largest_first]] = np.arange(1, len(sizes) + 1)
    is_representative[representatives] = True
    return numbers[groups], is_representative


def _best_of_each(groups: Numbers, *merits: NDArray[np.number]) -> NDArray[np.intp]:
    """The item of each group with the highest last merit. Earlier merits break ties."""
    order = np.lexsort([*merits, groups])
    return order.compress(np.diff(groups[order], append=-1) != 0)
