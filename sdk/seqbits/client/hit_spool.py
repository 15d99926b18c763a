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
        self._keys = [np.empty(0, np.int64)]
        self._qvalues = [np.empty(0)]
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
        self._keys.append(_keys(np.asarray(batch.motifs), np.asarray(batch.scores)))
        self._qvalues.append(np.array(batch.qvalues))

    def batches(self, size: int = _BATCH_HITS) -> Iterator[Hits]:
        """The hits with their q-values, in at least one batch."""
        keys, qvalues = np.concatenate(self._keys), np.concatenate(self._qvalues)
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
                qvalues=qvalues[keys.searchsorted(_keys(rows["motifs"], rows["scores"]))],
                matched=rows["matched"].copy(),
            )


def _keys(motifs: NDArray[np.integer], scores: NDArray[np.integer]) -> NDArray[np.int64]:
    """Numbers that rise with the rows of the table of q-values."""
    return (motifs.astype(np.int64) << 32) - scores.astype(np.int64)
