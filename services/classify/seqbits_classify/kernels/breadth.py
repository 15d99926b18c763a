"""How much of each genome a sample's reads have touched."""

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.postings import FILTER_BITS, Index, group_and_members
from seqbits_common.jit.compiler import kernel


@kernel
def share_witnesses(
    index: Index, sightings: NDArray[np.uint32], hits: NDArray[np.int64], seen: NDArray[np.int64]
) -> None:
    """Give each genome the hits on its keys, and the number of those keys that were hit.

    `sightings` counts the hits on each key at the key's first posting.
    """
    bucket = 0
    for first in range(sightings.size):
        if sightings[first]:
            while index.buckets[bucket + 1] >> FILTER_BITS <= first:
                bucket += 1
            fingerprint = index.postings[first] >> index.tail_bits
            for posting in index.postings[first : index.buckets[bucket + 1] >> FILTER_BITS]:
                if posting >> index.tail_bits != fingerprint:
                    break
                group, members = group_and_members(index, posting)
                for member in range(index.group_size):
                    if members >> member & 1:
                        hits[group * index.group_size + member] += sightings[first]
                        seen[group * index.group_size + member] += 1
