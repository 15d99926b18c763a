"""Which of a genome's keys a sample's reads have touched."""

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.lanes import FLAG_LANES
from seqbits_classify.kernels.postings import Index, Matches, find_postings
from seqbits_classify.kernels.spaced_keys import Keys
from seqbits_common.jit.compiler import kernel
from seqbits_common.jit.intrinsics import count_ones


@kernel
def count_sightings(
    index: Index, hashes: NDArray[np.int64], sightings: NDArray[np.uint32]
) -> NDArray[np.int64]:
    """The distinct molecules that showed each of these witnesses, which the index must hold.

    `sightings` has a key's marks at its first posting.
    """
    flags = np.empty(hashes.size + FLAG_LANES, np.bool_)
    keys = Keys(hashes, hashes, np.ones(hashes.size, np.bool_), hashes, flags)
    matches = Matches(np.empty_like(hashes), np.empty_like(hashes), np.empty_like(hashes))
    counts = np.zeros(hashes.size, np.int64)
    for match in range(find_postings(index, keys, hashes.size, matches)):
        counts[matches.keys[match]] = count_ones(np.uint64(sightings[matches.firsts[match]]))
    return counts
