"""Which of a genome's witnesses a sample's reads have touched, and which other genomes hold."""

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.lanes import FLAG_LANES
from seqbits_classify.kernels.postings import Index, Matches, find_postings, group_and_members
from seqbits_classify.kernels.spaced_keys import Keys
from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_common.jit.intrinsics import count_ones


@kernel
def count_sightings(
    index: Index, hashes: NDArray[np.int64], sightings: NDArray[np.uint32]
) -> NDArray[np.int64]:
    """The distinct molecules that showed each of these witnesses, which the index must hold.

    `sightings` has a key's marks at its first posting.
    """
    matches, found = _look_up(index, hashes)
    counts = np.zeros(hashes.size, np.int64)
    for match in range(found):
        counts[matches.keys[match]] = count_ones(np.uint64(sightings[matches.firsts[match]]))
    return counts


@kernel
def count_held(index: Index, hashes: NDArray[np.int64], genomes: int) -> NDArray[np.int64]:
    """How many of these keys each genome holds."""
    matches, found = _look_up(index, hashes)
    counts = np.zeros(genomes + index.group_size, np.int64)
    for match in range(found):
        for posting in index.postings[matches.firsts[match] : matches.stops[match]]:
            group, members = group_and_members(index, posting)
            for member in range(index.group_size):
                counts[group * index.group_size + member] += members >> member & 1
    return counts[:genomes]


@inline_kernel
def _look_up(index: Index, hashes: NDArray[np.int64]) -> tuple[Matches, int]:
    flags = np.empty(hashes.size + FLAG_LANES, np.bool_)
    keys = Keys(hashes, hashes, np.ones(hashes.size, np.bool_), hashes, flags)
    matches = Matches(np.empty_like(hashes), np.empty_like(hashes), np.empty_like(hashes))
    return matches, find_postings(index, keys, hashes.size, matches)
