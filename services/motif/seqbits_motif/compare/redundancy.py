"""Motifs so alike that ranking sequences by all of them would count one site twice."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from seqbits.motifs import Motif
from seqbits_motif.compare.targets import Targets
from seqbits_motif.kernels.alignments import STEPS, correlate
from seqbits_motif.matrices.information import information

_REDUNDANT_CORRELATION = 0.75
_BLOCK_COLUMNS = 4096  # few enough for their similarities to stay in the cache


def find_redundant(motifs: Sequence[Motif], check: Callable[[], None]) -> NDArray[np.bool_]:
    """Which motifs would mostly find the sites of a more informative one that is kept.

    The measure is the correlation of aligned columns, averaged over the shorter motif. `check` is
    called often, and may raise to stop the work.
    """
    order = np.argsort([-information(motif).sum() for motif in motifs], kind="stable")
    shapes = [_unit_columns(motifs[number]) for number in order]
    blocks = np.cumsum([len(shape) for shape in shapes]) // _BLOCK_COLUMNS
    redundant = np.zeros(len(motifs), np.bool_)  # most informative first
    for first, stop in pairwise([*np.unique(blocks, return_index=True)[1], len(motifs)]):
        targets = Targets(shapes[first:stop])
        places = first + targets.order
        for place in range(stop):
            if not redundant[place]:
                check()
                redundant[places] |= _resembles(shapes[place], targets) & (places > place)
    return redundant[np.argsort(order)]


def _unit_columns(motif: Motif) -> NDArray[np.float64]:
    """Centred and scaled, so that the product of two columns is their correlation."""
    centred = motif.frequencies - 0.25
    norms = np.linalg.norm(centred, axis=1, keepdims=True)
    columns: NDArray[np.float64] = centred / np.maximum(norms, np.finfo(np.float64).tiny)
    return columns


def _resembles(shape: NDArray[np.float64], targets: Targets) -> NDArray[np.bool_]:
    similarities = np.empty((len(shape), targets.columns.shape[1]), np.int16)
    correlate(shape, targets.columns, similarities)
    scores, _, _ = targets.align(similarities)
    overlaps = np.minimum(len(shape), targets.widths)
    alike: NDArray[np.bool_] = scores >= _REDUNDANT_CORRELATION * STEPS * overlaps
    return alike
