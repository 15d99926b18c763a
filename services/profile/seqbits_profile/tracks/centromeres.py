"""Whether a large repeat has one of the two structures that regional centromeres have."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.encoding import UNKNOWN, Codes

_K = 16
_STRETCH = 100_000
_MAX_STRETCHES = 40

# An array of 5S RNA genes is shorter, and the unit of an rDNA or histone array is longer.
_SHORTEST_UNIT, _LONGEST_UNIT = 50, 4_000
_SATELLITE_SHARE = 0.7

# A pair of transposons has shorter arms. A chloroplast's inverted repeat has a longer core, and an
# inverted duplication too short a one to hold a kinetochore.
_SHORTEST_ARM = 3_000
_SHORTEST_CORE, _LONGEST_CORE = 2_500, 10_000
_INDELS = 250


def has_centromere_structure(codes: Codes) -> bool:
    """A long cluster is examined in stretches, which overlap by half or else are evenly spread."""
    last = max(len(codes) - _STRETCH, 0)
    count = min(-(-2 * last // _STRETCH) + 1, _MAX_STRETCHES)
    stretches = (codes[start:][:_STRETCH] for start in np.linspace(0, last, count).astype(int))
    return any(_is_satellite(part) or _has_inverted_arms(part) for part in stretches)


def _is_satellite(codes: Codes) -> bool:
    """A whole stretch of tandem repeat, as in most animals and plants."""
    kmers = _kmers(codes)
    positions, following = _next_occurrences(kmers, kmers)
    distances = following - positions
    in_array = (distances >= _SHORTEST_UNIT) & (distances <= _LONGEST_UNIT)
    return len(codes) == _STRETCH and bool(in_array.sum() >= _SATELLITE_SHARE * _STRETCH)


def _has_inverted_arms(codes: Codes) -> bool:
    """Two long arms that mirror each other around a short core, as in fission yeast."""
    other_strand = _kmers(np.where(codes == UNKNOWN, codes, codes ^ 3)[::-1])[::-1]
    left, right = _next_occurrences(other_strand, _kmers(codes))
    # The k-mers of one pair of arms all have the same centre.
    centres = (left + right) // (2 * _INDELS)
    counts = np.bincount(centres, minlength=1)
    for centre in np.flatnonzero(counts + np.append(counts[1:], 0) >= _SHORTEST_ARM):
        distances = (right - left)[(centres == centre) | (centres == centre + 1)]
        # A few k-mers of the core mirror each other by chance.
        if _SHORTEST_CORE <= np.percentile(distances, 1) <= _LONGEST_CORE:
            return True
    return False


def _kmers(codes: Codes) -> NDArray[np.int64]:
    """Each position's k-mer as a number, which is negative if it has an unknown base."""
    values = np.where(codes == UNKNOWN, -(4**_K), codes.astype(np.int64))
    kmers = np.zeros(len(codes) - _K + 1, np.int64)
    for offset in range(_K):
        kmers = kmers << 2 | values[offset : offset + len(kmers)]
    return np.maximum(kmers, -1)


def _next_occurrences(
    wanted: NDArray[np.int64], kmers: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The positions whose wanted k-mer occurs further on, and where it first does."""
    positions = np.arange(len(kmers))
    index = np.sort(kmers * _STRETCH + positions)
    after = np.searchsorted(index, wanted * _STRETCH + positions, "right")
    found, following = np.divmod(np.append(index, -1)[after], _STRETCH)
    occurs = (found == wanted) & (wanted >= 0)
    return positions[occurs], following[occurs]
