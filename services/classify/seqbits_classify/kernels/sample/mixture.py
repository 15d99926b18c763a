"""Fitting a mixture of genomes to the substitutions of the reads on one species.

Divergence varies along a genome as a gamma variable whose variance is proportional to its mean, so
a read's substitutions are negative binomial.
"""

import math

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import inline_kernel, kernel

GROUP = np.dtype(
    [
        (name, np.float64)
        for name in (
            "weight",  # Of the reads that are alike in all the following.
            "sites",
            "substitutions",
            "visible",  # The share of the divergence that shows as substitutions.
            "errors",  # For each site.
            "dispersion",  # The variance of a read's divergence, over its mean.
        )
    ]
)

_ERROR_VARIATION = 0.3
_LEAST_RATE = 3e-4
_ROUNDS = 40
_SETTLED = 1e-4


@inline_kernel
def log_likelihood(group: np.void, divergence: float) -> float:
    """Less a term that is the same for any divergence."""
    visible = group["visible"] * divergence
    mean = max(visible + group["errors"], _LEAST_RATE)
    variance = group["dispersion"] * max(visible, _LEAST_RATE)
    variance += (_ERROR_VARIATION * group["errors"]) ** 2
    shape, odds, count = (
        mean**2 / variance,
        group["sites"] * variance / mean,
        group["substitutions"],
    )
    ways = math.lgamma(count + shape) - math.lgamma(shape)
    return float(ways + count * math.log(odds) - (count + shape) * math.log1p(odds))


@kernel
def fit_mixture(
    groups: NDArray[np.void], divergences: NDArray[np.float64], shares: NDArray[np.float64]
) -> float:
    """Expectation-maximisation from the given divergences, of which the last stays as it is.

    Fills in `shares`, [groups, genomes], and returns the log-likelihood.
    """
    genomes = divergences.size
    priors, total = np.full(genomes, 1 / genomes), 0.0
    for _ in range(_ROUNDS):
        weights, changed, exposed = np.zeros(genomes), np.zeros(genomes), np.zeros(genomes)
        last, total = total, 0.0
        for row in range(groups.size):
            group, share, top, scale = groups[row], shares[row], -math.inf, 0.0
            for genome in range(genomes):
                share[genome] = log_likelihood(group, divergences[genome])
                top = max(top, share[genome])
            for genome in range(genomes):
                share[genome] = priors[genome] * math.exp(share[genome] - top)
                scale += share[genome]
            total += group["weight"] * (top + math.log(scale))
            excess = group["substitutions"] - group["sites"] * group["errors"]
            for genome in range(genomes):
                share[genome] /= scale
                weight = group["weight"] * share[genome]
                weights[genome] += weight
                changed[genome] += weight * excess
                exposed[genome] += weight * group["sites"] * group["visible"]
        whole = weights.sum()
        for genome in range(genomes):
            priors[genome] = max(weights[genome] / whole, 1e-9)
            if genome < genomes - 1 and exposed[genome] > 0:
                divergences[genome] = max(changed[genome] / exposed[genome], 0.0)
        if abs(total - last) < _SETTLED * whole:
            break
    return total
