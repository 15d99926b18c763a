"""Whether a large repeat has one of the two structures that regional centromeres have."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.encoding import UNKNOWN, Codes
from seqbits_profile.tracks.settings import TRACKS


def has_centromere_structure(codes: Codes) -> bool:
    """A long cluster is examined in stretches, which overlap by half or else are evenly spread."""
    last = max(len(codes) - TRACKS.stretch, 0)
    count = min(-(-2 * last // TRACKS.stretch) + 1, TRACKS.most_stretches)
    starts = np.linspace(0, last, count).astype(int)
    stretches = (codes[start:][: TRACKS.stretch] for start in starts)
    return any(_is_satellite(part) or _has_inverted_arms(part) for part in stretches)


def _is_satellite(codes: Codes) -> bool:
    """Whether a whole stretch is tandem repeat, as most animal and plant centromeres are."""
    kmers = _kmers(codes)
    positions, following = _next_occurrences(kmers, kmers)
    distances = following - positions
    in_array = (distances >= TRACKS.shortest_unit) & (distances <= TRACKS.longest_unit)
    is_whole = len(codes) == TRACKS.stretch
    return is_whole and bool(in_array.sum() >= TRACKS.satellite_share * TRACKS.stretch)


def _has_inverted_arms(codes: Codes) -> bool:
    """Whether two long arms mirror each other around a short core, as in fission yeast."""
    other_strand = _kmers(np.where(codes == UNKNOWN, codes, codes ^ 3)[::-1])[::-1]
    left, right = _next_occurrences(other_strand, _kmers(codes))
    # The k-mers of one pair of arms all have the same centre.
    centres = (left + right) // (2 * TRACKS.arm_indels)
    counts = np.bincount(centres, minlength=1)
    for centre in np.flatnonzero(counts + np.append(counts[1:], 0) >= TRACKS.shortest_arm):
        distances = (right - left)[(centres == centre) | (centres == centre + 1)]
        # A few k-mers of the core mirror each other by chance.
        if TRACKS.shortest_core <= np.percentile(distances, 1) <= TRACKS.longest_core:
            return True
    return False


def _kmers(codes: Codes) -> NDArray[np.int64]:
    """Each position's k-mer as a number, which is negative if it has an unknown base."""
    values = np.where(codes == UNKNOWN, -(4**TRACKS.k), codes.astype(np.int64))
    kmers = np.zeros(len(codes) - TRACKS.k + 1, np.int64)
    for offset in range(TRACKS.k):
        kmers = kmers << 2 | values[offset : offset + len(kmers)]
    return np.maximum(kmers, -1)


def _next_occurrences(
    wanted: NDArray[np.int64], kmers: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The positions whose wanted k-mer occurs further on, and where it first does."""
    positions = np.arange(len(kmers))
    index = np.sort(kmers * TRACKS.stretch + positions)
    after = np.searchsorted(index, wanted * TRACKS.stretch + positions, "right")
    found, following = np.divmod(np.append(index, -1)[after], TRACKS.stretch)
    occurs = (found == wanted) & (wanted >= 0)
    return positions[occurs], following[occurs]
