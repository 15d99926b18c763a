"""The information in a motif's columns, and the heights of its logo's letters."""

import numpy as np
from numpy.typing import NDArray

from seqbits.motifs import Motif


def information(motif: Motif, *, small_sample_correction: bool = False) -> NDArray[np.float64]:
    """[width]: 2 + Σ f·log2 f bits, lowered by the share of sites that have a gap there."""
    frequencies, totals = motif.frequencies, motif.totals
    logs = np.log2(frequencies, out=np.zeros_like(frequencies), where=frequencies > 0)
    bits = 2 + (frequencies * logs).sum(axis=1)
    if small_sample_correction:
        # To first order, n random bases seem to carry (4 − 1) / (2 n ln 2) bits.
        bits -= 3 / (2 * np.log(2) * np.maximum(totals, 1))
    if motif.gaps is not None:
        bits *= 1 - motif.gaps / np.maximum(totals + motif.gaps, np.finfo(np.float64).tiny)
    clipped: NDArray[np.float64] = np.maximum(bits, 0.0)
    return clipped


def letter_heights(motif: Motif, *, small_sample_correction: bool) -> NDArray[np.float64]:
    """[width, 4]: each base's share of its column's information."""
    bits = information(motif, small_sample_correction=small_sample_correction)
    return motif.frequencies * bits[:, None]
