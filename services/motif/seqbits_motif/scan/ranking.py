"""One p-value for each record, from the best site of every motif in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seqbits_motif.kernels.distributions import Chances
from seqbits_motif.kernels.words import TABLE_BYTES
from seqbits_motif.matrices.scoring import ScoringMatrix
from seqbits_motif.matrices.significance import log_pvalue_of_product
from seqbits_motif.scan.best_sites import BestScores

_BYTES_PER_COLUMN = TABLE_BYTES // 30  # a table of 32-bit lanes holds 32 columns on both strands


@dataclass(frozen=True, eq=False)
class Ranks:
    """Consecutive records."""

    log10_pvalues: Chances
    best_motifs: NDArray[np.int64]
    """-1 where no motif fits."""


class Ranking:
    """Takes the stretches of a scan in order, and ranks each record once it is complete."""

    def __init__(
        self,
        matrices: Sequence[ScoringMatrix],
        motifs: NDArray[np.intp],
        strands: int,
        grow: Callable[[int], None],
        check: Callable[[], None],
    ) -> None:
        """Only the matrices numbered in `motifs` count. `grow` may refuse the bytes they need."""
        chosen = [matrices[motif] for motif in motifs]
        sizes = np.array([matrix.worst_penalty + 1 for matrix in chosen], np.int64)
        columns = sum(matrix.width for matrix in chosen)
        grow(int(sizes.sum()) * np.dtype(np.float64).itemsize + columns * _BYTES_PER_COLUMN)
        self.best_scores = BestScores(chosen, strands)
        self.motifs = motifs
        self._pvalues = np.empty(sizes.sum())
        for matrix, end, size in zip(chosen, sizes.cumsum(), sizes, strict=True):
            check()
            self._pvalues[end - size : end] = matrix.tail(matrix.worst_penalty)
        self._last_cells = sizes.cumsum() - 1
        bests = np.array([matrix.best for matrix in chosen], np.int64)
        self._cells_of_zero = sizes.cumsum() - sizes + bests
        self._unfinished: tuple[NDArray[np.int32], NDArray[np.int64]] | None = None

    def add(
        self, scores: NDArray[np.int32], windows: NDArray[np.int64], ends_record: bool
    ) -> Ranks:
        """Both are [records, chosen motifs], for one stretch."""
        if self._unfinished:
            scores[0] = np.maximum(scores[0], self._unfinished[0])
            windows[0] += self._unfinished[1]
        self._unfinished = None if ends_record else (scores[-1], windows[-1])
        complete = slice(None if ends_record else -1)
        return self._rank(scores[complete], windows[complete])

    def _rank(self, scores: NDArray[np.int32], windows: NDArray[np.int64]) -> Ranks:
        fits = windows > 0
        site_pvalues = self._pvalues[np.minimum(self._cells_of_zero - scores, self._last_cells)]
        site_pvalues = site_pvalues.clip(np.finfo(np.float64).tiny, np.nextafter(1, 0))
        # The chance that the best of so many windows is as good: 1 − (1 − p)^windows.
        record_pvalues = -np.expm1(windows * np.log1p(-site_pvalues))
        logs = np.log(record_pvalues, out=np.zeros_like(record_pvalues), where=fits)
        combined = log_pvalue_of_product(logs.sum(axis=1), fits.sum(axis=1))
        # A last column, for "no motif", wins only where none fits.
        per_motif = np.column_stack([np.where(fits, logs, np.inf), np.ones(len(logs))])
        return Ranks(combined / np.log(10), np.append(self.motifs, -1)[per_motif.argmin(axis=1)])
