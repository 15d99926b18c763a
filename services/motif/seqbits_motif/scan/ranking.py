"""One p-value for each record, from the best site of every motif in it.

A record's best site can have any score, and a table of p-values for every score takes some 100 kB.
So best scores wait until many records have them, and each motif's table is then made and dropped.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from seqbits.results.motif.motifs import RECORD_RANK
from seqbits.results.tables import Rows, rows_with
from seqbits_motif.kernels.words import TABLE_BYTES
from seqbits_motif.matrices.scoring import ScoringMatrix
from seqbits_motif.matrices.significance import log_pvalue_of_product
from seqbits_motif.scan.best_sites import BestScores

_BYTES_PER_COLUMN = TABLE_BYTES // 30  # A table of 32-bit lanes holds 32 columns on both strands.
_WAITING_RECORDS = 2048
"""Records are ranked this many at a time, so that scoring them costs more than the tables do."""
_TERMS_AT_ONCE = 1 << 18


class Ranking:
    """Takes the stretches of a scan in order, and ranks the records that are complete."""

    def __init__(
        self,
        matrices: Sequence[ScoringMatrix],
        motifs: NDArray[np.intp],
        width_numbers: NDArray[np.intp],
        strands: int,
        check: Callable[[], None],
    ) -> None:
        """Only `motifs` count. `width_numbers` has each motif's column of the window counts."""
        self._matrices = [matrices[motif] for motif in motifs]
        self.best_scores = BestScores(self._matrices, strands)
        self.motifs, self._width_numbers, self._check = motifs, width_numbers[motifs], check
        self._unfinished: tuple[NDArray[np.int32], NDArray[np.int64]] | None = None
        self._scores = np.empty((motifs.size, _WAITING_RECORDS), np.int32)
        self._windows = np.empty((width_numbers.max(initial=0) + 1, _WAITING_RECORDS), np.int64)
        self._waiting = 0

    @staticmethod
    def most_bytes(motifs: int, columns: int) -> int:
        return motifs * _WAITING_RECORDS * np.dtype(np.int32).itemsize + columns * _BYTES_PER_COLUMN

    def add(
        self, scores: NDArray[np.int32], windows: NDArray[np.int64], ends_record: bool
    ) -> Iterator[Rows]:
        """Take one stretch's best scores [records, motifs] and window counts [records, widths]."""
        if self._unfinished:
            scores[0] = np.maximum(scores[0], self._unfinished[0])
            windows[0] += self._unfinished[1]
        self._unfinished = None if ends_record else (scores[-1], windows[-1])
        first, complete = 0, len(scores) - (not ends_record)
        while first < complete:
            count = min(complete - first, _WAITING_RECORDS - self._waiting)
            rows, places = slice(first, first + count), slice(self._waiting, self._waiting + count)
            self._scores[:, places] = scores[rows].T
            self._windows[: windows.shape[1], places] = windows[rows].T
            first, self._waiting = rows.stop, places.stop
            if self._waiting == _WAITING_RECORDS:
                yield self.flush()

    def flush(self) -> Rows:
        """Rank the records that are waiting."""
        count, self._waiting = self._waiting, 0
        log_products, factors = np.zeros(count), np.zeros(count, np.int64)
        least, best_motifs = np.ones(count), np.full(count, -1)
        for number, matrix in enumerate(self._matrices if count else []):
            self._check()
            windows = self._windows[self._width_numbers[number], :count]
            fits = windows > 0
            site_pvalues = matrix.pvalues(np.where(fits, self._scores[number, :count], matrix.best))
            site_pvalues = site_pvalues.clip(np.finfo(np.float64).tiny, np.nextafter(1, 0))
            # The chance that the best of so many windows is as good: 1 − (1 − p)^windows.
            record_pvalues = -np.expm1(windows * np.log1p(-site_pvalues))
            logs = np.log(record_pvalues, out=np.zeros(count), where=fits)
            log_products += logs
            factors += fits
            is_best = fits & (logs < least)
            least[is_best], best_motifs[is_best] = logs[is_best], self.motifs[number]
        parts = np.array_split(np.arange(count), 1 + factors.sum() // _TERMS_AT_ONCE)
        combined = [log_pvalue_of_product(log_products[part], factors[part]) for part in parts]
        log10_pvalues = np.concatenate(combined) / np.log(10)
        return rows_with(RECORD_RANK, log10_pvalues=log10_pvalues, best_motifs=best_motifs)
