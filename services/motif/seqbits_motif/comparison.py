"""Which motifs of a library resemble a query, and how unlikely each likeness is by chance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.motifs import Motif
from seqbits_motif.information import information
from seqbits_motif.kernels.alignments import STEPS, align, chance_of_as_much, measure_distances
from seqbits_motif.significance import Chances, benjamini_hochberg

MAX_WIDTH = 100

_REDUNDANT_CORRELATION = 0.75
_BYTES_A_PAIR = 8  # a distance and a score


@dataclass(frozen=True, eq=False)
class Matches:
    """Targets, best first."""

    targets: NDArray[np.int64]
    offsets: NDArray[np.int64]
    """The column of the target, as oriented, under the query's first column."""
    reverse: NDArray[np.bool_]
    overlaps: NDArray[np.int64]
    pvalues: Chances
    qvalues: Chances


class Library:
    """Target motifs. Their columns, on both strands, are also what chance draws from."""

    def __init__(self, motifs: Sequence[Motif]) -> None:
        if not motifs:
            raise InvalidInput("the library has no motifs", "library")
        for motif in motifs:
            _check_width(motif, "library")
        self._widths = np.array([motif.width for motif in motifs])
        self._columns, self._bounds = _both_strands([motif.frequencies for motif in motifs])

    def memory_to_compare(self, queries: Sequence[Motif]) -> int:
        """The bytes that comparing the widest of these takes."""
        width = max((query.width for query in queries), default=0)
        return int(self._bounds[-1]) * (width + 1) * _BYTES_A_PAIR

    def compare(self, query: Motif, qvalue: float) -> Matches:
        """The targets that match with a q-value of at most `qvalue`."""
        _check_width(query, "queries")
        distances, counts = measure_distances(query.frequencies, self._columns)
        chances = counts / distances.shape[1]
        # Against its median, a column left out of an alignment neither helps nor harms it.
        medians = (2 * counts.cumsum(axis=1) < distances.shape[1]).sum(axis=1)
        alignments = align(medians.astype(np.int32)[:, None] - distances, self._bounds)

        reverse = alignments.scores[1::2] > alignments.scores[::2]
        chosen = 2 * np.arange(reverse.size) + reverse
        scores, offsets = alignments.scores[chosen], alignments.offsets[chosen]
        one_strand = chance_of_as_much(chances, medians, scores, self._widths)
        pvalues = one_strand * (2 - one_strand)
        qvalues = benjamini_hochberg(pvalues)
        overlaps = np.minimum(query.width, self._widths - offsets) - np.maximum(0, -offsets)
        kept = np.flatnonzero(qvalues <= qvalue)
        kept = kept[np.argsort(pvalues[kept], kind="stable")]
        return Matches(
            kept, offsets[kept], reverse[kept], overlaps[kept], pvalues[kept], qvalues[kept]
        )


def find_redundant(motifs: Sequence[Motif], check: Callable[[], None]) -> NDArray[np.bool_]:
    """Which motifs would mostly find the sites of a more informative one that is kept.

    The measure is the correlation of aligned columns, averaged over the shorter motif. `check` is
    called often, and may raise to stop the work.
    """
    order = np.argsort([-information(motif).sum() for motif in motifs], kind="stable")
    widths = np.array([motifs[index].width for index in order])
    columns, bounds = _both_strands([motifs[index].frequencies - 0.25 for index in order])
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


def _both_strands(
    matrices: Sequence[NDArray[np.float64]],
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """[4, columns] of each matrix followed by its reverse complement, and where each begins."""
    oriented = [form for matrix in matrices for form in (matrix, matrix[::-1, ::-1])]
    columns = np.concatenate([np.empty((0, 4)), *oriented])
    return np.ascontiguousarray(columns.T), np.cumsum([0, *map(len, oriented)])


def _check_width(motif: Motif, field: str) -> None:
    if motif.width > MAX_WIDTH:
        raise LimitExceeded(
            f"motif {motif.id} has {motif.width} columns; comparison allows {MAX_WIDTH}", field
        )
