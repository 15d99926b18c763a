"""Choosing among sites that overlap."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import kernel


@kernel
def without_overlaps(starts: NDArray[np.int64], width: int, size: int) -> NDArray[np.bool_]:
    """Which of the windows, given best first, overlap no better one that is kept."""
    taken, kept = np.zeros(size, np.bool_), np.zeros(starts.size, np.bool_)
    for window, start in enumerate(starts):
        # Windows have one width, so an overlap must include one of this window's ends.
        if not (taken[start] or taken[start + width - 1]):
            taken[start : start + width] = kept[window] = True
    return kept
