"""Sets a read's nearest candidate against its rival at each rank: the nearest of another taxon.

A read's errors cost every candidate alike, so they cancel out of these differences.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.amplicon.candidates import Numbers, within
from seqbits_classify.kernels.amplicon.shared_kmers import WORDS
from seqbits_classify.kernels.calls import NONE
from seqbits_common.jit import lanes
from seqbits_common.jit.compiler import inline_kernel
from seqbits_common.jit.intrinsics import i64, trailing_zeros

Costs = NDArray[np.uint16]
"""[candidates, tiles] Each row is filled with zeros to a whole vector."""


class Contrasts(NamedTuple):
    """Each array is [reads, ranks], and all but the first are costs of tiles."""

    rivals: Numbers
    """The rival's gene, or `NONE`."""
    ahead: Numbers
    """What the rival costs more than the nearest gene, in the tiles where it costs more."""
    behind: Numbers
    """What it costs less, in the other tiles."""
    own_pool: Numbers
    """The cost when each tile takes the best candidate of the nearest gene's genus or species."""
    rival_pool: Numbers


class Aligned(NamedTuple):
    """One read's alignments."""

    genes: Numbers
    """[CANDIDATES]"""
    covering: int
    """A bit for each candidate that covers any tile. The others take no part."""
    totals: Numbers
    """[candidates] The sum of each one's costs."""
    costs: Costs
    tiles: int


@inline_kernel
def nearest_outside(
    aligned: Aligned, log_priors: NDArray[np.float64], start: int, stop: int
) -> int:
    """The cheapest candidate outside a range of genes. Ties go to the prior, then to the first."""
    best, merit = i64(NONE), (i64(0), 0.0)
    rest = aligned.covering & ~within(aligned.genes, start, stop)
    while rest:
        lane = i64(trailing_zeros(np.uint64(rest)))
        rest &= rest - 1
        own = -i64(aligned.totals[lane]), log_priors[aligned.genes[lane]]
        if best == NONE or own > merit:
            best, merit = lane, own
    return best


@inline_kernel
def contrast(
    aligned: Aligned,
    nearest: int,
    clades: Numbers,
    log_priors: NDArray[np.float64],
    read: int,
    found: Contrasts,
) -> None:
    """Fill one read's row of `found`. `nearest` numbers a candidate."""
    own, species = aligned.genes[nearest], clades.shape[1] - 1
    genus_pool = _pooled(aligned, clades[own, species - 1])
    for rank in range(species + 1):
        pooled_rank = max(rank, species - 1)
        found.own_pool[read, rank] = (
            _pooled(aligned, clades[own, species]) if rank == species else genus_pool
        )
        rival = nearest_outside(aligned, log_priors, clades[own, rank, 0], clades[own, rank, 1])
        if rival == NONE:
            continue
        found.rivals[read, rank] = aligned.genes[rival]
        found.rival_pool[read, rank] = _pooled(aligned, clades[aligned.genes[rival], pooled_rank])
        better = _least_cost(aligned, 1 << nearest | 1 << rival)
        found.ahead[read, rank] = aligned.totals[rival] - better
        found.behind[read, rank] = aligned.totals[nearest] - better


@inline_kernel
def _pooled(aligned: Aligned, clade: Numbers) -> int:
    return _least_cost(aligned, aligned.covering & within(aligned.genes, clade[0], clade[1]))


@inline_kernel
def _least_cost(aligned: Aligned, members: int) -> int:
    """The sum over the tiles of the least cost among some candidates, which are a word's bits."""
    total, width = 0, aligned.costs.shape[1]
    for tile in range(0, aligned.tiles, WORDS):
        least = lanes.load(aligned.costs, tile) | 0xFFFF
        rest = members
        while rest:
            lane = trailing_zeros(np.uint64(rest))
            least = lanes.minimum(least, lanes.load(aligned.costs, lane * width + tile))
            rest &= rest - 1
        total += lanes.total(least)
    return total
