"""How far the reads on one species are from it, and whether they come from more than one genome."""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.sample.mixture import GROUP, fit_mixture
from seqbits_classify.sample.errors import DEVIATIONS
from seqbits_classify.sample.spread import Positions

DISTANT = 0.15
"""The divergence at which the conserved genes of other genera align."""
CALIBRATION_ERROR = 0.04
"""Relative to the divergence: how much genomes differ in the share of it that reads show."""

Values = NDArray[np.float64]


class Divergence(NamedTuple):
    """One less the average nucleotide identity."""

    low: float
    likely: float
    high: float


class Mixture(NamedTuple):
    divergences: Values
    shares: Values
    """[reads, genomes] The nearest genome is first, and the distant ones are last."""
    log_likelihood: float


@dataclass(frozen=True)
class Reads:
    """The pieces that align to one species."""

    positions: Positions
    sites: Values
    substitutions: Values
    kinds: NDArray[np.intp]
    visible: Values
    """The share of a genome's divergence that shows as substitutions in such a piece."""
    dispersion: Values
    errors: Values
    """[reads, 3] The lowest, the likeliest and the highest rate of errors."""

    def __getitem__(self, chosen: NDArray[np.intp]) -> "Reads":
        return Reads(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @cached_property
    def divergences(self) -> Values:
        return (self.substitutions / self.sites - self.errors[:, 1]) / self.visible

    def divergence(self, weights: Values) -> Divergence:
        """Of the genome that the reads come from with these weights."""
        exposure = weights * self.sites * self.visible
        total = exposure.sum()
        found = weights @ self.substitutions
        most, likely, least = (found - (weights * self.sites) @ self.errors) / total
        # Neighbouring reads vary together, and a handful may happen not to vary at all.
        observed = np.square(self.positions.sums(exposure * (self.divergences - likely))).sum()
        rate = self.visible * max(most, 0.01)
        expected = self.sites * (rate + self.errors[:, 1] + self.sites * self.dispersion * rate)
        variance = max(observed, np.square(weights) @ expected) / total**2
        variance += (CALIBRATION_ERROR * likely) ** 2
        margin = DEVIATIONS * math.sqrt(variance)
        ends = likely - math.hypot(margin, likely - least), likely, most + margin
        return Divergence(*(max(float(value), 0.0) for value in ends))

    def mixture(self, weights: Values, *starts: float) -> Mixture:
        """As many genomes as `starts` has first guesses at their divergence, and distant ones."""
        group, first = self._groups
        groups = np.zeros(first.size, GROUP)
        groups["weight"] = np.bincount(group, weights)
        groups["sites"] = np.bincount(group, self.sites) / np.bincount(group)
        groups["substitutions"], groups["visible"] = self.substitutions[first], self.visible[first]
        groups["errors"], groups["dispersion"] = self.errors[first, 1], self.dispersion[first]
        divergences = np.array([*starts, DISTANT])
        used = groups["weight"] > 0
        shares, fitted = (
            np.zeros((first.size, divergences.size)),
            np.empty((used.sum(), divergences.size)),
        )
        log_likelihood = fit_mixture(groups[used], divergences, fitted)
        shares[used] = fitted
        return Mixture(divergences, shares[group], log_likelihood)

    @cached_property
    def _groups(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Reads with the same substitutions in about as many sites are fitted as one."""
        sizes = (6 * np.log2(self.sites)).astype(np.int64)
        keys = (self.substitutions.astype(np.int64) << 8 | sizes) << 2 | self.kinds
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        return group, first
