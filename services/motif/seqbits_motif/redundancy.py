"""Motifs so alike that ranking sequences by all of them would count one site twice."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from seqbits.motifs import Motif
from seqbits_motif.comparison import both_strands
from seqbits_motif.information import information
from seqbits_motif.kernels.alignments import STEPS, align

_REDUNDANT_CORRELATION = 0.75


def find_redundant(motifs: Sequence[Motif], check: Callable[[], None]) -> NDArray[np.bool_]:
    """Which motifs would mostly find the sites of a more informative one that is kept.

    The measure is the correlation of aligned columns, averaged over the shorter motif. `check` is
    called often, and may raise to stop the work.
    """
    order = np.argsort([-information(motif).sum() for motif in motifs], kind="stable")
    widths = np.array([motifs[index].width for index in order])
    columns, bounds = both_strands([motifs[index].frequencies - 0.25 for index in order])
    columns /= np.maximum(np.linalg.norm(columns, axis=0), np.finfo(np.float64).tiny)
    redundant = np.zeros(len(motifs), np.bool_)
    for place, width in enumerate(widths):
        check()
        if not redundant[order[place]]:
            later = bounds[2 * place + 2 :]
            own = columns[:, bounds[2 * place] :][:, :width]
            correlations = np.einsum("bi,bj->ij", own, columns[:, later[0] :], order="C")
            best = align(np.rint(correlations * STEPS).astype(np.int32), later - later[0]).scores
            needed = _REDUNDANT_CORRELATION * STEPS * np.minimum(width, widths[place + 1 :])
            redundant[order[place + 1 :]] |= best.reshape(-1, 2).max(axis=1) >= needed
    return redundant
