"""Aligning the kept pieces in full: to each species, and to each other."""

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.mapping.alignment import (
    LENGTH,
    QUERY,
    RUN,
    SITES,
    TARGET,
    align,
    count_substitutions,
    sites_at,
)
from seqbits_common.jit.compiler import borrowing_kernel, inline_kernel
from seqbits_common.jit.intrinsics import count_ones, i64, prefetch
from seqbits_common.placement.packed import Packed, differences, word_at

ALIGNMENT = np.dtype(
    [
        # Given:
        ("start", np.int64),  # Of the piece in the query, on the reference's strand.
        ("target", np.int64),  # Of the anchor in the packed references.
        ("anchor", np.int64),
        ("length", np.int64),
        # Found:
        ("aligned", np.int32),
        ("indels", np.int32),
        ("sites", np.int32, 2),  # As for an accurate read, and as for a noisy one.
        ("substitutions", np.int32, 2),
    ]
)

_WHOLE = 1 << 20
_AHEAD = 8


@inline_kernel
def _blocks(query: Packed, reference: Packed, row: np.void, blocks: NDArray[np.int64]) -> int:
    start, anchor, length = row["start"], row["anchor"], row["length"]
    return align(query, start, anchor, length, reference, row["target"], i64(_WHOLE), blocks)[1]


@borrowing_kernel
def align_pieces(
    query: Packed, reference: Packed, rows: NDArray[np.void], blocks: NDArray[np.int64]
) -> None:
    for number in range(rows.size):
        prefetch(reference, rows[min(number + _AHEAD, rows.size - 1)]["target"] >> 2)
        row = rows[number]
        found = blocks[: _blocks(query, reference, row, blocks)]
        row["aligned"], row["indels"] = found[:, LENGTH].sum(), len(found) - 1
        for noisy in range(2):
            counts = count_substitutions(query, reference, found, noisy == 1)
            row["sites"][noisy], row["substitutions"][noisy] = counts


@borrowing_kernel
def compare_pairs(
    query: Packed,
    reference: Packed,
    pairs: NDArray[np.void],
    is_noisy: bool,
    blocks: NDArray[np.int64],
    counts: NDArray[np.int64],
) -> None:
    """For [n, 2] overlapping pieces: the sites that both have, and at how many they disagree."""
    for number in range(len(pairs)):
        firsts = blocks[0, : _blocks(query, reference, pairs[number, 0], blocks[0])]
        seconds = blocks[1, : _blocks(query, reference, pairs[number, 1], blocks[1])]
        for one in firsts:
            for other in seconds:
                start = max(one[TARGET], other[TARGET]) + RUN
                stop = min(one[TARGET] + one[LENGTH], other[TARGET] + other[LENGTH]) - RUN
                for target in range(start, stop, SITES):
                    here = one[QUERY] + target - one[TARGET]
                    there = other[QUERY] + target - other[TARGET]
                    sites = sites_at(query, here, reference, target, stop - target, is_noisy)[0]
                    sites &= sites_at(query, there, reference, target, stop - target, is_noisy)[0]
                    changes = differences(word_at(query, here), word_at(query, there))
                    counts[number, 0] += count_ones(sites)
                    counts[number, 1] += count_ones(sites & changes)
