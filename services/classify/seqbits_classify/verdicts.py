"""Whether a species is really in a sample. Reads of a relative get species calls too."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.spaced_keys import HASH_BITS, WEIGHT, WITNESS_LIMIT
from seqbits_classify.models import GenomeModel

Verdict = Literal["present", "relative", "undetermined"]


class Breadth(NamedTuple):
    """What was seen of a genome, over what as many reads from random places would show.

    Many reads from one plasmid or prophage show the same few keys; a few, the same few regions.
    """

    keys: float
    regions: float
    novelty: float
    """The share of the hits that showed a key for the first time. PCR duplicates lower it."""
    covered: float
    """The share of a strain's keys that were seen, whatever the depth."""

    @property
    def least(self) -> float:
        return min(self.keys, self.regions, 1.0)


class Findings(NamedTuple):
    """Of the reads at a species or its genus that fit it best. Identities allow for errors."""

    species_reads: int
    read_length: float
    median_identity: float
    low_identity: float
    """The lower end of the median's confidence interval."""
    breadth: Breadth | None
    """None if there are too few reads to measure it."""
    error_rate: float | None
    """None if nothing is known of it."""


def verdict(found: Findings, model: GenomeModel) -> Verdict:
    """Either verdict must hold at the end of the error rate that tells against it."""
    if found.breadth is None:
        return "undetermined"
    long_reads, errors = found.read_length >= model.long_read, found.error_rate or 0.0
    highest = found.median_identity * (1 - errors) / (1 - model.understated_errors * errors)
    maybe_noisy = (
        found.error_rate is None and long_reads and found.read_length < model.bases_per_read
    )
    divergent = highest < model.present_identity and not maybe_noisy
    if divergent or found.breadth.least < model.present_breadth:
        return "relative"

    # Short reads are accurate enough to do without an allowance, which bad qualities could inflate.
    lowest = found.median_identity if long_reads else found.low_identity * (1 - errors)
    enough = _is_enough(found.species_reads, found.breadth, model)
    return "present" if enough and lowest >= model.present_identity else "undetermined"


def _is_enough(species_reads: int, seen: Breadth, model: GenomeModel) -> bool:
    """Reads that a sister species shares are identical too, so only those at the species count."""
    distinct = (
        species_reads * seen.novelty >= model.min_molecules or seen.covered >= model.present_breadth
    )
    return species_reads >= model.min_reads and distinct and seen.regions >= model.present_regions


def breadth(
    sightings: NDArray[np.int64], reads: int, hits: int, identity: float, model: GenomeModel
) -> Breadth | None:
    """`sightings` counts the molecules that showed each witness, in the order of the genome."""
    seen = np.flatnonzero(sightings)
    if not seen.size:
        return None
    shared_keys = sightings.size * identity**WEIGHT
    novelty = min(seen.size / (hits * WITNESS_LIMIT / 2**HASH_BITS), 1.0)
    regions = min(model.regions, sightings.size)
    regions_seen = np.unique(seen * regions // sightings.size).size
    return Breadth(
        keys=seen.size / _occupied(shared_keys, int(sightings.sum())),
        regions=regions_seen / _occupied(regions, _occupied(reads * novelty, seen.size)),
        novelty=novelty,
        covered=seen.size / shared_keys,
    )


def _occupied(boxes: float, balls: float) -> float:
    """How many boxes get a ball, if the balls fall at random."""
    return boxes * -math.expm1(-balls / boxes)
