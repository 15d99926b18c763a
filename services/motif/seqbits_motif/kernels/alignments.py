"""Gapless alignments of one motif with many, and how often chance aligns as well."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_motif.kernels.distributions import Chances, accumulate, add_scaled

STEPS = 100
"""Distances and correlations are whole numbers of steps, up to this."""

_FARTHEST = math.sqrt(2)  # the distance between two columns that are each sure of a different base


class Alignments(NamedTuple):
    """The best alignment with each target."""

    scores: NDArray[np.int64]
    offsets: NDArray[np.int64]
    """The target's column under the query's first."""


@kernel
def measure_distances(
    query: NDArray[np.float64], columns: NDArray[np.float64]
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Each Euclidean distance from `query` [width, 4] to `columns` [4, n], and their histograms."""
    distances = np.empty((len(query), columns.shape[1]), np.int32)
    counts = np.zeros((len(query), STEPS + 1), np.int64)
    for column in range(len(query)):
        a, c, g, t = query[column]
        row = distances[column]
        for other in range(row.size):
            # Summed in an order that gives a pair and its complement the very same bits.
            weak = (columns[0, other] - a) ** 2 + (columns[3, other] - t) ** 2
            strong = (columns[1, other] - c) ** 2 + (columns[2, other] - g) ** 2
            row[other] = np.int32(math.sqrt(weak + strong) * (STEPS / _FARTHEST) + 0.5)
        for distance in row:
            counts[column, np.uintp(distance)] += 1
    return distances, counts


@kernel
def align(similarities: NDArray[np.int32], bounds: NDArray[np.int64]) -> Alignments:
    """`similarities` is [query's columns, targets' columns]; `bounds` is where targets begin."""
    width = similarities.shape[0]
    best = Alignments(np.empty(bounds.size - 1, np.int64), np.empty(bounds.size - 1, np.int64))
    for target in range(bounds.size - 1):
        begin, target_width = bounds[target], bounds[target + 1] - bounds[target]
        for offset in range(1 - width, target_width):
            score = 0
            for column in range(max(0, -offset), min(width, target_width - offset)):
                score += similarities[np.uintp(column), np.uintp(begin + offset + column)]
            if offset == 1 - width or score > best.scores[target]:
                best.scores[target], best.offsets[target] = score, offset
    return best


@kernel
def chance_of_as_much(
    distance_chances: Chances,
    medians: NDArray[np.int64],
    scores: NDArray[np.int64],
    target_widths: NDArray[np.int64],
) -> Chances:
    """For each target, the chance that random columns score as much at some offset of a strand.

    `distance_chances` [query's columns, distances] is how far each column lies from a random one.
    A column scores its median distance less its distance. Offsets are taken as independent.
    """
    width, distances = distance_chances.shape
    any_offset = np.zeros(scores.size)
    chances, extended = np.empty(width * distances), np.empty(width * distances)
    for first in range(width):
        chances[0] = 1.0
        size, median = 1, 0
        for last in range(first, width):
            extended[: size + distances - 1] = 0.0
            for distance in range(distances):
                add_scaled(extended[distance:], chances[:size], distance_chances[last, distance])
            chances, extended, size = extended, chances, size + distances - 1
            median += medians[last]
            tail = extended[:size]
            accumulate(chances[:size], tail)
            for target in range(scores.size):
                allowed = median - scores[target]
                if allowed >= 0:
                    for _ in range(_offsets_covering(first, last, width, target_widths[target])):
                        any_offset[target] += (1 - any_offset[target]) * tail[
                            min(allowed, size - 1)
                        ]
    return any_offset


@inline_kernel
def _offsets_covering(first: int, last: int, width: int, target_width: int) -> int:
    """At how many offsets a target lies under exactly these columns of the query."""
    spare = target_width - (last - first + 1)
    if first == 0 and last == width - 1:
        return max(0, spare + 1)
    if first == 0 or last == width - 1:
        return 1 if spare >= 0 else 0
    return 1 if spare == 0 else 0
