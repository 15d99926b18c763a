"""Fitting genomes to the reads on one species, beside the genomes of other species."""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.sample.settings import DEVIATIONS, ModelSettings

Values = NDArray[np.float64]

_ROUNDS = 12
_FEWEST_REGIONS, _MOST_REGIONS = 8, 256


@dataclass(frozen=True)
class Evidence:
    """The subsample's pieces that align to one species, as a column for each of their measures."""

    pieces: NDArray[np.intp]
    """Their numbers in the subsample."""
    fits: Values
    """The likelihood on the species' best strain, relative to that on the best species."""
    sites: Values
    differences: Values
    """The share of the sites that differ from the nearest reference."""
    errors: Values
    """The share that is expected to differ by sequencing errors."""
    sure_errors: Values
    """The least that this can be."""
    chances: Values
    """The probability that such a piece has a seed in common with the reference, and so is seen."""
    weights: Values
    """How many of the sample's pieces it stands for."""
    reads: Values
    """How many different reads those count as."""
    unplaced: Values
    """The same for the other parts of those reads, which do not match."""
    depths: Values
    """The depth that those pieces add to the nearest reference; 0 if only another strain has them."""
    heights: Values
    """How many of the sample's pieces overlap it, counting itself."""
    places: Values
    """Where it lies in the reference, from 0 to 1."""

    def __getitem__(self, chosen: NDArray[np.intp]) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @cached_property
    def divergences(self) -> Values:
        return self.differences - self.errors

    def density(self, divergence: float, settings: ModelSettings) -> Values:
        """How well each piece suits a genome at this divergence.

        The chance of substitutions and the variation along a genome both give a variance that is
        proportional to the mean. The square root is then nearly normal, with a fixed variance.
        """
        roots, offsets = self._roots
        distances = roots - np.sqrt(max(divergence, 0) + offsets)
        density: Values = np.exp(-2 * distances**2 / (settings.dispersion + 1 / self.sites))
        return density + settings.stray

    @cached_property
    def _roots(self) -> tuple[Values, Values]:
        anscombe = 3 / 8 / self.sites
        return np.sqrt(self.differences + anscombe), self.errors + anscombe


class FittedGenome(NamedTuple):
    divergence: float
    """The mean of its reads'."""
    depth: float
    members: Values
    """The probability that each piece is of this genome."""
    even: Values
    """The same, but 0 for pieces that pile up far beyond the depth. The depth counts only these."""

    def joined(self, other: "FittedGenome") -> "FittedGenome":
        depth = self.depth + other.depth
        divergence = (self.divergence * self.depth + other.divergence * other.depth) / depth
        return FittedGenome(divergence, depth, self.members + other.members, self.even + other.even)


class Mixture(NamedTuple):
    genomes: list[FittedGenome]
    """The nearest is first. The last one stands for the conserved genes of all distant organisms."""
    log_likelihood: float


def fit_mixture(
    evidence: Evidence, own: Values, rivals: Values, starts: list[float], settings: ModelSettings
) -> Mixture:
    """Fit a genome for each first guess at a divergence, by expectation-maximisation.

    `own` is the share of each piece that may be this species' at all. `rivals` is the depth times
    the likelihood that the genomes of other species have for it.
    """
    loads, divergences = evidence.depths * own, np.array([*starts, settings.distant])
    depths = np.full(divergences.size, loads.sum() / divergences.size + 1e-12)
    for _ in range(_ROUNDS):
        likelihoods = depths[:, None] * [evidence.density(d, settings) for d in divergences]
        totals = likelihoods.sum(axis=0) + rivals
        shares = likelihoods / totals
        # A piece overlaps its mate and twice the depth of others. GC content may add half again.
        is_even = evidence.heights <= poisson_limit(1 + 1.5 * 2 * depths.sum())
        even = shares * (loads * is_even)
        depths = even.sum(axis=1) + 1e-12
        divergences[:-1] = (even @ evidence.divergences / depths)[:-1]
    members = shares * own
    genomes = list(map(FittedGenome, divergences, depths, members, members * is_even))
    return Mixture(genomes, float((loads * is_even) @ np.log(totals) - depths.sum()))


def poisson_limit(mean: float) -> float:
    """A count that chance rarely passes."""
    return mean + DEVIATIONS * math.sqrt(mean) + 1


def spread(evidence: Evidence, shares: Values) -> tuple[float, float]:
    """How many of some reads are spread evenly along the reference, and the breadth of them all.

    The breadth is the regions that they touch, over those that as many from random places would.
    """
    shares = shares * (evidence.depths > 0)
    reads, depth = shares * evidence.reads, shares @ evidence.depths
    if not depth:
        return 0.0, 0.0
    # A region is long enough for two pieces, and expects two reads and two of the subsample.
    most = min((shares @ evidence.weights) / depth / 2, shares.sum() / 2, _MOST_REGIONS)
    regions = max(int(min(max(reads.sum() / 2, _FEWEST_REGIONS), most)), 1)
    counts = np.bincount((evidence.places * regions).astype(np.intp), reads, regions)
    mean, one_piece = counts.mean(), reads.sum() / (shares @ evidence.weights)
    # A region with a tenth of the mean holds only the edge of something, or strays.
    touched = np.minimum(counts / max(mean / 10, one_piece), 1).mean()
    breadth = touched / -math.expm1(-mean - depth)
    for _ in range(_ROUNDS):
        mean = np.minimum(counts, poisson_limit(1.5 * mean) - 0.5).mean()
    return float(mean * regions), min(float(breadth), 1.0)
