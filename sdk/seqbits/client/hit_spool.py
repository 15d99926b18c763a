"""Holds hits on disk until a scan's last replies bring their q-values."""

import tempfile
import weakref
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from seqbits.hits import Hits
from seqbits.motifs import STEPS_PER_BIT, Motif
from seqbits.v1.motif_pb2 import HitBatch, QvalueBatch

_BATCH_HITS = 8192  # their text then fits the processor's cache
_COLUMNS = [
    ("records", np.int64),
    ("starts", np.int64),
    ("pvalues", np.float64),
    ("motifs", np.int32),
    ("scores", np.int32),
    ("reverse", np.bool_),
]


class HitSpool:
    def __init__(self, motifs: Sequence[Motif]) -> None:
        self.count = 0
        widths = np.array([motif.width for motif in motifs], np.int64)
        self._occupied = np.arange(widths.max(initial=1)) < widths[:, None]
        self._row = np.dtype([*_COLUMNS, ("matched", f"S{self._occupied.shape[1]}")])
        self._table = QvalueBatch()
        self._file = tempfile.TemporaryFile(prefix="seqbits-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add_hits(self, batch: HitBatch) -> None:
        rows = np.empty(len(batch.starts), self._row)
        for name, _ in _COLUMNS:
            rows[name] = np.asarray(getattr(batch, name))
        occupied = self._occupied.take(rows["motifs"], axis=0)
        letters = np.zeros(occupied.shape, np.uint8)
        letters[occupied] = np.frombuffer(batch.matched, np.uint8)
        rows["matched"] = letters.view(self._row["matched"])[:, 0]
        self._file.write(rows.data)
        self.count += rows.size

    def add_qvalues(self, batch: QvalueBatch) -> None:
        self._table.MergeFrom(batch)

    def batches(self, size: int = _BATCH_HITS) -> Iterator[Hits]:
        """The hits with their q-values, in at least one batch."""
        cells_of_zero, qvalues = _by_score(self._table, len(self._occupied))
        for first in range(0, max(self.count, 1), size):
            self._file.seek(first * self._row.itemsize)
            rows = np.frombuffer(self._file.read(size * self._row.itemsize), self._row)
            yield Hits(
                motifs=rows["motifs"].astype(np.intp),
                records=rows["records"].copy(),
                starts=rows["starts"].copy(),
                reverse=rows["reverse"].copy(),
                scores=rows["scores"] / STEPS_PER_BIT,
                pvalues=rows["pvalues"].copy(),
                qvalues=qvalues.take(cells_of_zero.take(rows["motifs"]) + rows["scores"]),
                matched=rows["matched"].copy(),
            )


def _by_score(
    table: QvalueBatch, motif_count: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The table with a cell for every score in each motif's range, so that a hit needs no search.

    A hit's q-value is at its score plus its motif's entry in the first array.
    """
    motifs, scores = np.array(table.motifs, np.intp), np.array(table.scores, np.int64)
    lowest, highest = np.zeros((2, motif_count), np.int64)
    lowest[motifs] = highest[motifs] = scores
    np.minimum.at(lowest, motifs, scores)
    np.maximum.at(highest, motifs, scores)
    sizes = highest - lowest + 1
    cells_of_zero = sizes.cumsum() - sizes - lowest
    qvalues = np.zeros(sizes.sum())
    qvalues[cells_of_zero[motifs] + scores] = np.asarray(table.qvalues)
    return cells_of_zero, qvalues
