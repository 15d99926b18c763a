"""How much of each genome a sample's reads have touched."""

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.postings import Index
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
            while index.buckets[bucket + 1] <= first:
                bucket += 1
            fingerprint = index.postings[first] >> index.genome_bits
            for posting in index.postings[first : index.buckets[bucket + 1]]:
                if posting >> index.genome_bits != fingerprint:
                    break
                genome = posting & (1 << index.genome_bits) - 1
                hits[genome] += sightings[first]
                seen[genome] += 1
