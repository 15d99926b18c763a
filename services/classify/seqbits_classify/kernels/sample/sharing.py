"""Sharing out the pieces on one species between it and the genomes that have been found."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import kernel

Values = NDArray[np.float64]


@kernel
def find_rivals(
    their_pieces: NDArray[np.intp],
    theirs: Values,
    depth: float,
    pieces: NDArray[np.intp],
    divergences: Values,
    margins: Values,
    weights: Values,
    rivals: Values,
) -> tuple[float, float]:
    """Set the pieces against one other genome's, and their divergences. Both are in order.

    Its depth is added to the `rivals` of each piece that it fits as well, and infinity if it fits
    clearly better. Returns the weight of all those, and their mean divergence on this species.
    """
    total = apart = 0.0
    row = other = 0
    while row < pieces.size and other < their_pieces.size:
        lead = theirs[other] - divergences[row]
        if pieces[row] == their_pieces[other] and lead < margins[row]:
            rivals[row] += np.inf if lead < -margins[row] else depth
            total += weights[row]
            apart += weights[row] * divergences[row]
        is_behind = pieces[row] <= their_pieces[other]
        row, other = row + is_behind, other + (not is_behind)
    return total, apart / max(total, 1e-9)
