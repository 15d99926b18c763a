"""Sharing out the pieces on one species between it and the genomes that have been found."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import kernel

Values = NDArray[np.float64]


@kernel
def find_rivals(
    theirs: NDArray[np.float32],
    depth: float,
    pieces: NDArray[np.intp],
    divergences: Values,
    margins: Values,
    weights: Values,
    rivals: Values,
) -> tuple[float, float]:
    """Set the pieces against one other genome, to which all kept pieces have `theirs` divergence.

    Its depth is added to the `rivals` of each piece that it fits as well, and infinity if it fits
    clearly better. Returns the weight of all those, and their mean divergence on this species.
    """
    total = apart = 0.0
    for row in range(pieces.size):
        lead = theirs[np.uint64(pieces[row])] - divergences[row]
        if lead < margins[row]:
            rivals[row] += np.inf if lead < -margins[row] else depth
            total += weights[row]
            apart += weights[row] * divergences[row]
    return total, apart / max(total, 1e-9)
