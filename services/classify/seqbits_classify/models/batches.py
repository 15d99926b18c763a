"""Reads on their way to the kernels, and what comes back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.sequences.chunks import Records
from seqbits_classify.kernels.calls import Calls
from seqbits_classify.kernels.fragments import Fragments, place_reads
from seqbits_common.jit.encoding import UNKNOWN, Codes, encode


class Batch(NamedTuple):
    """The calls of consecutive fragments."""

    calls: Calls
    starts: NDArray[np.int64]
    """As in `Fragments`."""
    witnesses: NDArray[np.int64]
    """The genome model's evidence of breadth."""
    lineages: NDArray[np.void] | None = None
    """The composition model's confidence at each rank."""


def fragments_of(*mates: Records) -> Fragments:
    """One fragment for each read, or for each pair if there are two sets of reads."""
    sizes = np.stack([reads.lengths + 1 for reads in mates], axis=1)
    ends = np.cumsum(sizes).reshape(sizes.shape)
    total = int(sizes.sum())
    with_qualities = all(len(reads.qualities) == len(reads.bases) for reads in mates)
    codes, qualities = np.empty(total, np.uint8), np.empty(total * with_qualities, np.uint8)
    for mate, reads in enumerate(mates):
        targets = ends[:, mate] - sizes[:, mate]
        place_reads(_read_only(encode(reads.bases)), reads.offsets, targets, codes)
        if with_qualities:
            place_reads(np.frombuffer(reads.qualities, np.uint8), reads.offsets, targets, qualities)
    return Fragments(codes, qualities, np.concatenate([[0], ends[:, -1]]))


def fragments_of_rows(reads: Codes) -> Fragments:
    """One fragment for each row of codes."""
    closed = np.pad(reads, ((0, 0), (0, 1)), constant_values=UNKNOWN)
    starts = np.arange(len(closed) + 1) * closed.shape[1]
    return Fragments(closed.ravel(), np.empty(0, np.uint8), starts)


def _read_only(codes: Codes) -> Codes:
    """To numba a writable array is another type, and so another compilation."""
    codes.flags.writeable = False
    return codes
