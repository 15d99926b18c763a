"""Chains of sites that lie close together: a local alignment in one dimension, over a stream."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import inline_kernel, kernel

CHAIN = np.dtype([(name, np.int64) for name in ("record", "start", "end", "sites", "score")])
"""A run of sites that do not overlap. Scores are in thousandths of a bit."""
Chains = NDArray[np.void]

LATEST, PREVIOUS, BEST = range(3)
"""The rows of the state: the chain up to the latest site, up to the one before, and at its best."""


class ScoredSites(NamedTuple):
    """Sites to be chained, in order of record and start."""

    records: NDArray[np.int64]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    scores: NDArray[np.int64]


@kernel
def chain_sites(
    sites: ScoredSites, gap_cost: float, max_gap: int, state: Chains, found: Chains
) -> int:
    """Store each chain of two sites or more as it ends, and return how many there are.

    A chain ends at its highest score, once the gaps have used that up or one gap is too long.
    A site that overlaps the latest one replaces it if that scores more.
    """
    count = 0
    for site in range(sites.starts.size):
        record, start = sites.records[site], sites.starts[site]
        overlaps = state[LATEST].record == record and start < state[LATEST].end
        if not overlaps:
            count += _accept_latest(state, found[count:])
        before = state[PREVIOUS]
        carried = before.score - int(gap_cost * (start - before.end))
        joins = before.record == record and start - before.end <= max_gap and carried > 0
        score = sites.scores[site] + (carried if joins else 0)
        if not overlaps or score > state[LATEST].score:
            latest = state[LATEST]
            latest.record, latest.end, latest.score = record, sites.ends[site], score
            latest.start, latest.sites = (before.start, before.sites + 1) if joins else (start, 1)
    return count


@inline_kernel
def _accept_latest(state: Chains, found: Chains) -> int:
    """Make the latest site final. If that ends a chain, put it in `found[0]` and return 1."""
    is_new = state[LATEST].sites == 1
    has_ended = is_new and state[BEST].sites > 1
    if has_ended:
        found[0] = state[BEST]
    if is_new or state[LATEST].score > state[BEST].score:
        state[BEST] = state[LATEST]
    state[PREVIOUS] = state[LATEST]
    return int(has_ended)
