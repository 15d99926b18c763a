"""Whether a species is really in a sample. Reads of a relative get species calls too."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.spaced_keys import WEIGHT
from seqbits_classify.models import GenomeModel

Verdict = Literal["present", "relative", "undetermined"]


class Breadth(NamedTuple):
    """What was seen of a genome, over what as many reads from random places would show.

    Many reads from one plasmid or prophage show the same few keys; a few, the same few regions.
    """

    keys: float
    regions: float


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
    if divergent or min(found.breadth) < model.present_breadth:
        return "relative"

    # Short reads are accurate enough to do without an allowance, which bad qualities could inflate.
    lowest = found.median_identity if long_reads else found.low_identity * (1 - errors)
    # Reads that a sister species shares are identical too, but stop at the genus.
    enough = (
        found.species_reads >= model.min_reads and found.breadth.regions >= model.present_regions
    )
    return "present" if enough and lowest >= model.present_identity else "undetermined"


def breadth(
    sightings: NDArray[np.int64], reads: int, identity: float, model: GenomeModel
) -> Breadth | None:
    """`sightings` counts the reads that showed each witness, in the order of the genome."""
    seen = np.flatnonzero(sightings)
    if not seen.size:
        return None
    by_key = seen.size / _occupied(sightings.size * identity**WEIGHT, int(sightings.sum()))
    regions = min(model.regions, sightings.size)
    regions_seen = np.unique(seen * regions // sightings.size).size
    by_region = regions_seen / _occupied(regions, _occupied(reads, seen.size))
    return Breadth(by_key, by_region)


def _occupied(boxes: float, balls: float) -> float:
    """How many boxes get a ball, if the balls fall at random."""
    return boxes * -math.expm1(-balls / boxes)
