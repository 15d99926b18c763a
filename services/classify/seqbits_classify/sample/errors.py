"""The reads' rate of substitution errors, learnt from where they overlap.

Two reads of one genome share its differences from the reference, and each has its own errors.
Qualities and a stated rate only fill in for overlaps that are lacking, and never move the bound
that `present` rests on.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

DEVIATIONS = 2.0
"""The half-width of every interval, in standard errors."""

_SUBSTITUTIONS_PER_INDEL = 0.7
_FEWEST_PER_INDEL = 0.3
"""Even a read whose only errors are indels shows some as substitutions."""
_PRIOR_ERRORS = 5
_READ_VARIATION = 0.25
_ROUNDS = 12
_MOST_BORROWED = 0.003
"""As much of the lowest rate as other species' reads can vouch for: they may be another run's."""


class ErrorRate(NamedTuple):
    low: float
    likely: float
    high: float


class Errors(NamedTuple):
    sample: ErrorRate
    species: dict[int, ErrorRate]


def learn_errors(
    overlaps: Mapping[int, NDArray[np.int64]], expected: float, indel_rate: float
) -> Errors:
    """`overlaps` has, by species, the sites and the disagreements of each pair of reads.

    `expected` is the rate of all errors by the reads' qualities, or as stated; NaN if unknown.
    `indel_rate` is 0 for reads whose indels are too few to say anything of their errors.
    """
    pooled = np.concatenate([np.empty((0, 2), np.int64), *overlaps.values()])
    sample = _rate(pooled, expected, indel_rate)
    return Errors(
        sample, {one: _own_rate(pairs, sample, indel_rate) for one, pairs in overlaps.items()}
    )


def _own_rate(overlaps: NDArray[np.int64], sample: ErrorRate, indel_rate: float) -> ErrorRate:
    """The sample's rate, unless a species' reads show another, as in a pool of runs."""
    own = _rate(overlaps, sample.likely, indel_rate)
    if own.high < sample.low:
        return own
    borrowed = _MOST_BORROWED + 2 * _SUBSTITUTIONS_PER_INDEL * indel_rate
    # More disagreement may also mean two genomes, so it only widens the interval.
    high = own.high if own.low > sample.high else sample.high
    return ErrorRate(min(sample.low, max(own.low, borrowed)), sample.likely, high)


def _rate(overlaps: NDArray[np.int64], expected: float, indel_rate: float) -> ErrorRate:
    prior = _SUBSTITUTIONS_PER_INDEL * indel_rate or (0.0 if math.isnan(expected) else expected)
    generous = 2 * prior + 0.003
    least = _FEWEST_PER_INDEL * indel_rate
    sites, errors = 2 * overlaps[:, 0], overlaps[:, 1]
    # Pairs from two different genomes disagree far more. Rising from below stops short of them.
    rate = 0.001 + indel_rate / 4
    for _ in range(_ROUNDS):
        is_alike = errors <= 1.3 * rate * sites + 3 * np.sqrt(rate * sites) + 1
        seen, exposure = int(errors[is_alike].sum()), int(sites[is_alike].sum())
        if not exposure:
            return ErrorRate(least, prior, generous)
        rate = seen / exposure
    pairs = exposure**2 / np.square(sites[is_alike], dtype=float).sum()
    spread = DEVIATIONS * math.sqrt(
        (seen + 1) / exposure**2 + (_READ_VARIATION * rate) ** 2 / (2 * pairs)
    )
    likely = (seen + _PRIOR_ERRORS) / (exposure + _PRIOR_ERRORS / max(prior, 0.001))
    high = min(rate + spread, max(generous, 1.2 * rate))
    low = min(max(rate - spread, least), high)
    return ErrorRate(low, min(max(likely, low), high), high)
