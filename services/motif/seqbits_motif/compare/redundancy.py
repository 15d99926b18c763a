"""Motifs so alike that ranking sequences by all of them would count one site twice."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from seqbits.motifs import MAX_WIDTH, Motif
from seqbits_motif.compare.targets import Targets
from seqbits_motif.kernels.redundancy.correlations import PERFECT, UNIT, best_correlations

_REDUNDANT_CORRELATION = 0.75
"""Two motifs are redundant if their aligned columns correlate this well on average."""
_BLOCK_COLUMNS = 16_384  # Targets are compared this many columns at a time, to stay in the cache.
_NO_PREFERENCE = 1e-9  # The least norm of a column, so that a uniform one is not divided by zero.


def find_redundant(motifs: Sequence[Motif], check: Callable[[], None]) -> NDArray[np.bool_]:
    """Which motifs would mostly find the sites of a more informative one that is kept.

    The measure is the correlation of aligned columns, averaged over the shorter motif. `check` is
    called often, and may raise to stop the work.
    """
    order = np.argsort([-motif.information().sum() for motif in motifs], kind="stable")
    shapes = [motifs[number].frequencies for number in order]
    queries = list(map(_vectors, shapes))
    blocks = np.cumsum([len(shape) for shape in shapes]) // _BLOCK_COLUMNS
    redundant = np.zeros(len(motifs), np.bool_)  # most informative first
    for first, stop in pairwise([*np.unique(blocks, return_index=True)[1], len(motifs)]):
        targets = Targets(shapes[first:stop])
        places, columns = first + targets.order, _vectors(targets.columns.T).T.copy()
        overlaps = np.minimum(np.arange(MAX_WIDTH + 1)[:, None], targets.widths)
        needed = np.rint(_REDUNDANT_CORRELATION * PERFECT * overlaps).astype(np.int16)
        best, sums = np.empty((2, 2 * places.size), np.int16)
        for place, query in enumerate(queries[:stop]):
            if not redundant[place]:
                check()
                best_correlations(query, columns, targets.starts, best, sums)
                alike = places[np.maximum(best[::2], best[1::2]) >= needed[len(query)]]
                if alike.size:
                    redundant[alike[alike > place]] = True
    return redundant[np.argsort(order)]


def _vectors(frequencies: NDArray[np.float64]) -> NDArray[np.int16]:
    """Columns as [columns, 3] vectors, scaled so that the product of two is their correlation."""
    a, c, g, t = frequencies.T
    centred = np.column_stack([(a + t) - (c + g), (a - t) + (c - g), (a - t) - (c - g)])
    norms = np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), _NO_PREFERENCE)
    vectors: NDArray[np.int16] = np.rint(UNIT * centred / norms).astype(np.int16)
    return vectors
