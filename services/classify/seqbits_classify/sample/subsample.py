"""A few thousand of each species' kept pieces, which stand for the rest in the model."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.sample.keeping import KEY_BITS
from seqbits_classify.sample.reservoir import Reservoir, Rows

PIECES = 1000
"""How many pieces stand for all those that fit one species best."""

Values = NDArray[np.float64]


class Kept(NamedTuple):
    """Pieces in the order of their species and their places, which is that of no input."""

    rows: Rows
    starts: NDArray[np.int64]
    """In the references, when those are laid out species by species."""
    species: NDArray[np.int32]
    """The one that fits each piece's read best."""
    weights: Values
    """How many of the sample's pieces each stands for."""
    heights: Values
    """How many of its species' pieces overlap each, counting itself, and copies as one."""
    copies: Values
    """How many kept pieces start where each does, as the copies of one molecule do."""

    def where(self, chosen: NDArray[np.intp]) -> "Kept":
        return Kept(*(column.take(chosen) for column in self))


def in_order(
    reservoir: Reservoir, origins: NDArray[np.int64], species_of: NDArray[np.int32]
) -> Kept:
    """`origins` has where each reference starts, when they are laid out species by species."""
    rows, weights = reservoir.kept()
    starts = origins[rows["reference"]] + rows["position"] - rows["anchor"]
    spare = 63 - int(starts.max(initial=0)).bit_length()
    order = np.argsort(starts << spare | rows["key"] >> max(KEY_BITS - spare, 0))
    rows, starts = rows.take(order), starts[order]
    species = species_of[rows["reference"]]
    firsts = np.flatnonzero(np.diff(starts, prepend=-1))
    copies = np.diff(firsts, append=starts.size)
    later = starts[firsts].searchsorted(starts[firsts] + rows["length"][firsts])
    # Those that start before a piece and reach it are those whose `later` lies beyond it.
    others = later - np.cumsum(np.bincount(later, minlength=later.size + 1))[:-1] - 1
    heights = np.repeat(others, copies) * weights[species] + 1
    return Kept(rows, starts, species, weights[species], heights, np.repeat(copies * 1.0, copies))


def subsample(kept: Kept) -> Kept:
    """Evenly spaced pieces. Those that stand alone are preferred, so that no pile hides them."""
    chosen, weights = [np.empty(0, np.intp)], [np.empty(0)]
    for first, stop in pairwise(np.flatnonzero(np.diff(kept.species, prepend=-1, append=-1))):
        # Each piece joins a stratum with its neighbours, and the middle one stands for them all.
        sizes = 1 / (kept.heights[first:stop] * kept.copies[first:stop])
        sizes = np.minimum(sizes * (PIECES / sizes.sum()), 1) if stop - first > PIECES else sizes**0
        starts = np.flatnonzero(np.diff(np.ceil(np.cumsum(sizes) - 1e-9), prepend=0))
        counts = np.diff(starts, append=stop - first)
        chosen.append(first + starts + counts // 2)
        weights.append(counts)
    some = kept.where(np.concatenate(chosen))
    return some._replace(weights=some.weights * np.concatenate(weights))
