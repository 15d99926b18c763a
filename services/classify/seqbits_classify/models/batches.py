"""Reads on their way to the kernels, and what comes back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.sequences.packed import PackedReads
from seqbits_classify.kernels.calls import Calls
from seqbits_classify.kernels.fragments import Fragments, place_reads
from seqbits_classify.kernels.pieces import Pieces
from seqbits_common.codes import codes_of
from seqbits_common.jit.encoding import Codes


class CalledReads(NamedTuple):
    """The calls of consecutive fragments."""

    calls: Calls
    pieces: Pieces | None = None
    """Where each read lies on its best species. Only the genome model gives this."""
    lineages: NDArray[np.void] | None = None
    """The composition model's confidence at each rank."""


def fragments_of(*mates: PackedReads) -> Fragments:
    """One fragment for each read, or for each pair if there are two sets of reads."""
    sizes = np.stack([reads.lengths + 1 for reads in mates], axis=1)
    ends = np.cumsum(sizes).reshape(sizes.shape)
    codes = np.empty(int(sizes.sum()), np.uint8)
    for mate, reads in enumerate(mates):
        place_reads(codes_of(reads), reads.bounds, ends[:, mate] - sizes[:, mate], codes)
    error_rates = np.nan_to_num(np.mean([reads.error_rates for reads in mates], axis=0))
    return Fragments(codes, error_rates, np.concatenate([[0], ends[:, -1]]))


def reads_of_rows(rows: Codes) -> PackedReads:
    """One read for each row of codes."""
    letters = np.frombuffer(b"ACGTN", np.uint8).take(rows.ravel())
    return PackedReads.of(letters, np.arange(len(rows) + 1) * rows.shape[1])
