"""Fisher's and the binomial test, in logarithms, since a peak set's p-value underflows a double."""

import math

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import inline_kernel, kernel

_NEGLIGIBLE = 40.0  # A sum stops at a term that is this many nats smaller than it.


@inline_kernel
def _log_sum_beyond(
    hits: int, misses: int, other_hits: int, other_misses: int, odds: float
) -> float:
    """The log weight of all tables with more `hits`, relative to this one's."""
    log_term, log_sum = 0.0, -np.inf
    while misses > 0 and other_hits > 0 and log_term > log_sum - _NEGLIGIBLE:
        hits += 1
        other_misses += 1
        log_term += np.log(odds * misses * other_hits / (hits * other_misses))
        log_sum = np.logaddexp(log_sum, log_term)
        misses -= 1
        other_hits -= 1
    return log_sum


@kernel
def log_fisher(
    hits: NDArray[np.int64],
    total: int,
    other_hits: NDArray[np.int64],
    other_total: int,
    odds: NDArray[np.float64],
) -> NDArray[np.float64]:
    """The log p-value of at least `hits` of `total`, under a null with the given odds ratio."""
    log_pvalues = np.empty(hits.size)
    for test in range(hits.size):
        ours, theirs = hits[test], other_hits[test]
        more = _log_sum_beyond(ours, total - ours, theirs, other_total - theirs, odds[test])
        fewer = _log_sum_beyond(theirs, other_total - theirs, ours, total - ours, 1 / odds[test])
        tail = np.logaddexp(0.0, more)
        log_pvalues[test] = tail - np.logaddexp(tail, fewer)
    return log_pvalues


@kernel
def log_binomial(
    hits: NDArray[np.int64], trials: NDArray[np.int64], chances: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The log chance of at least `hits` in `trials`; 0 where that is no more than expected."""
    log_pvalues = np.zeros(hits.size)
    for test in range(hits.size):
        k, n, chance = hits[test], trials[test], chances[test]
        if k <= n * chance or chance <= 0:
            continue
        log_ways = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
        # Above the mean each term is smaller than the last, so ratios to the first cannot overflow.
        term = total = 1.0
        for more in range(k, n):
            term *= (n - more) / (more + 1) * chance / (1 - chance)
            total += term
            if term < total * math.exp(-_NEGLIGIBLE):
                break
        log_first = log_ways + k * math.log(chance) + (n - k) * math.log1p(-chance)
        log_pvalues[test] = log_first + math.log(total)
    return log_pvalues
