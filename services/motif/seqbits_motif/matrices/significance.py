"""Multiple-testing corrections, and combining p-values."""

import numpy as np
from numpy.typing import NDArray

from seqbits_motif.kernels.distributions import Chances


def benjamini_hochberg(pvalues: Chances, tests: int) -> Chances:
    """The q-value of each p-value, in the order given. Tests with none given count as p = 1.

    >>> benjamini_hochberg(np.array([0.9, 0.01, 0.04, 0.03]), 4).round(4).tolist()
    [0.9, 0.04, 0.0533, 0.0533]
    """
    order = np.argsort(pvalues)
    qvalues = np.empty_like(pvalues)
    qvalues[order] = step_up(pvalues[order], np.arange(1, pvalues.size + 1), tests)
    return qvalues


def step_up(pvalues: Chances, ranks: NDArray[np.int64], tests: int) -> Chances:
    """Benjamini–Hochberg q-values of the smallest p-values of many tests, given in rising order."""
    rates = np.minimum(pvalues * tests / ranks, 1.0)
    return np.minimum.accumulate(rates[::-1])[::-1]


def log10_qvalues(log10_pvalues: Chances) -> Chances:
    """Benjamini–Hochberg in logarithms, for p-values in rising order."""
    tests = log10_pvalues.size
    rates = log10_pvalues + np.log10(tests / np.arange(1, tests + 1))
    return np.minimum.accumulate(rates[::-1])[::-1]


def log_pvalue_of_product(log_products: Chances, factors: NDArray[np.int64]) -> Chances:
    """The log p-value of a product P of `factors` independent p-values (Fisher's method).

    That is P · Σ (−ln P)^i / i!, over i below the number of factors. Logarithms keep strong
    results in order long after they would underflow.
    """
    terms = np.arange(max(1, factors.max(initial=0)))
    log_factorials = np.cumsum(np.log(np.maximum(terms, 1)))
    log_depths = np.log(np.maximum(-log_products, np.finfo(np.float64).tiny))
    logs = log_depths[:, None] * terms - log_factorials
    logs[terms >= np.maximum(factors, 1)[:, None]] = -np.inf
    largest = logs.max(axis=1)
    log_sums = largest + np.log(np.exp(logs - largest[:, None]).sum(axis=1))
    log_pvalues: Chances = np.minimum(log_products + log_sums, 0.0)
    return log_pvalues
