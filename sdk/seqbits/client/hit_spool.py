"""Holds hits on disk until a scan's last replies bring their q-values."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from seqbits.io.spool import Spool
from seqbits.motifs import STEPS_PER_BIT, Motif
from seqbits.results.motif.hits import HIT, SCORE_QVALUE, Hits
from seqbits.v1.motif_pb2 import HitBatch, QvalueBatch
from seqbits.wire.columns import columns_in


class HitSpool:
    def __init__(self, motifs: Sequence[Motif]) -> None:
        self._widths = np.array([motif.width for motif in motifs], np.int64)
        self._table = QvalueBatch()
        self._batches = Spool()

    def add_hits(self, batch: HitBatch) -> None:
        self._batches.append(batch.SerializeToString())

    def add_qvalues(self, batch: QvalueBatch) -> None:
        self._table.MergeFrom(batch)

    def batches(self) -> Iterator[Hits]:
        """The hits with their q-values, in at least one batch."""
        cells_of_zero, qvalues = _by_score(self._table, self._widths.size)
        stored = iter(self._batches)
        for batch in map(HitBatch.FromString, chain([next(stored, b"")], stored)):
            hits = Hits(**columns_in(batch, HIT))
            motifs = hits.motifs.astype(np.intp)
            yield hits.replaced(
                motifs=motifs,
                scores=hits.scores / STEPS_PER_BIT,
                qvalues=qvalues.take(cells_of_zero.take(motifs) + hits.scores),
                matched=_words(batch.matched, self._widths.take(motifs)),
            )


def _words(letters: bytes, widths: NDArray[np.int64]) -> NDArray[np.bytes_]:
    """Split joined words by copying the greatest width from each start and blanking the excess."""
    widest = int(widths.max(initial=1))
    word = np.dtype(f"S{widest}")
    from_each_letter = np.ndarray(len(letters), word, letters + bytes(widest), strides=(1,))
    words: NDArray[np.bytes_] = from_each_letter[widths.cumsum() - widths]
    kept = np.tri(widest + 1, widest, -1, np.uint8).take(widths, axis=0)
    words.view(np.uint8)[:] *= kept.ravel()
    return words


def _by_score(
    table: QvalueBatch, motif_count: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The table with a cell for every score in each motif's range, so that a hit needs no search.

    A hit's q-value is at its score plus its motif's entry in the first array.
    """
    columns = columns_in(table, SCORE_QVALUE)
    motifs, scores = columns["motifs"], columns["scores"]
    lowest, highest = np.zeros((2, motif_count), np.int64)
    lowest[motifs] = highest[motifs] = scores
    np.minimum.at(lowest, motifs, scores)
    np.maximum.at(highest, motifs, scores)
    sizes = highest - lowest + 1
    cells_of_zero = sizes.cumsum() - sizes - lowest
    qvalues = np.zeros(sizes.sum())
    qvalues[cells_of_zero[motifs] + scores] = columns["qvalues"]
    return cells_of_zero, qvalues
