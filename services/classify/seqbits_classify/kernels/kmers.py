"""The features of the composition model: a k-mer and its reverse complement are one."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import kernel
from seqbits_common.jit.encoding import UNKNOWN, Codes


@kernel
def number_features(k: int, features: NDArray[np.int32], kmers: NDArray[np.int32]) -> None:
    """Fill in each k-mer's feature, and each feature's lesser k-mer, in alphabetical order."""
    count = 0
    for kmer in range(features.size):
        reverse = 0
        for position in range(k):
            reverse = reverse << 2 | ~kmer >> 2 * position & 3
        if reverse < kmer:
            features[kmer] = features[reverse]
        else:
            features[kmer], kmers[count] = count, kmer
            count += 1


@kernel
def find_features(
    codes: Codes, k: int, features: NDArray[np.int32], found: NDArray[np.int32]
) -> int:
    """Write the feature of each window of known bases, and count them."""
    kmer = known_run = count = 0
    for code in codes:
        known_run = known_run + 1 if code < UNKNOWN else 0
        kmer = (kmer << 2 | code & 3) & features.size - 1
        found[count] = features[kmer]
        count += known_run >= k
    return count


@kernel
def add_kmers(
    codes: Codes, k: int, totals: NDArray[np.int64], seen: NDArray[np.int32], distinct: int
) -> int:
    """Count each window of known bases in `totals`, [4^k], under the strand that sorts first.

    A new k-mer is appended to the `distinct` ones in `seen`. Returns their new number.
    """
    forward = reverse = known_run = 0
    for code in codes:
        known_run = known_run + 1 if code < UNKNOWN else 0
        forward = (forward << 2 | code & 3) & totals.size - 1
        reverse = reverse >> 2 | (3 - code & 3) << 2 * (k - 1)
        if known_run >= k:
            kmer = np.uint64(min(forward, reverse))
            if not totals[kmer]:
                seen[distinct] = kmer
                distinct += 1
            totals[kmer] += 1
    return distinct
