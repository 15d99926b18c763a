"""Sites of motifs in sequences, as columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqbits.v1.motif_pb2 import HitBatch

SIGNIFICANT_QVALUE = 0.05

PACKED_COLUMNS = {
    "motifs": "<i4",
    "records": "<i8",
    "starts": "<i8",
    "reverse": "?",
    "scores": "<i4",
    "pvalues": "<f8",
}
"""The type of each column of numbers in a `HitBatch`."""


def unpacked(batch: HitBatch) -> dict[str, NDArray[Any]]:
    return {
        name: np.frombuffer(getattr(batch, name), kind) for name, kind in PACKED_COLUMNS.items()
    }


@dataclass(frozen=True, eq=False)
class Hits:
    """Each array has one entry for each hit."""

    motifs: NDArray[np.integer]
    """The motif's place in its list."""
    records: NDArray[np.integer]
    """The record's place in the input."""
    starts: NDArray[np.integer]
    """The leftmost position on the forward strand, from 0. A hit is as long as its motif."""
    reverse: NDArray[np.bool_]
    scores: NDArray[np.float64]
    """In bits."""
    pvalues: NDArray[np.float64]
    qvalues: NDArray[np.float64]
    matched: NDArray[np.bytes_]
    """The bases as read on the hit's strand."""

    def __len__(self) -> int:
        return len(self.starts)
