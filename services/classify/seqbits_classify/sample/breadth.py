"""How a sample's reads lie on a genome, by which of its witness keys they showed."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.spaced_keys import HASH_BITS, WEIGHT, WITNESS_LIMIT
from seqbits_classify.panel.constants import GenomeModel

Kinship = Literal["strain", "relative", "unknown"]


class Breadth(NamedTuple):
    """What was seen of a genome, over what as many reads from random places would show.

    Many reads from one plasmid or prophage show the same few keys; a few, the same few regions.
    """

    keys: float
    regions: float
    molecules: int
    """How many different molecules are nearly identical to the species, up to some dozens."""
    covered: float
    """The share of a strain's keys that were seen, whatever the depth."""
    overlaps: Kinship
    """What the overlaps of the reads say of their genome, whatever their errors."""

    @property
    def least(self) -> float:
        return min(self.keys, self.regions, 1.0)


def measure_breadth(
    sightings: NDArray[np.int64],
    anchors: NDArray[np.intp],
    reads: int,
    hits: int,
    identity: float,
    model: GenomeModel,
) -> Breadth | None:
    """`sightings` has the molecules of any species that showed each witness, in the order of the
    genome. `anchors` has the places there of the anchors of this species' close reads.
    """
    if not (seen := int(np.count_nonzero(sightings))):
        return None
    regions = min(model.regions, sightings.size)
    edges = -(-np.arange(regions + 1) * sightings.size // regions)
    region_hits = np.add.reduceat(sightings, edges[:-1])

    def spread(counts: NDArray[np.int64], molecules: float) -> float:
        return float(np.count_nonzero(counts) / _occupied(regions, molecules))

    # PCR duplicates lower the share of the hits that show a key for the first time.
    novelty = min(seen / (hits * WITNESS_LIMIT / 2**HASH_BITS), 1.0)
    spreads = [spread(region_hits, _occupied(reads * novelty, seen))]
    # The host of a plasmid touches the conserved genes of the plasmid's species, all around it.
    if anchors.size >= model.min_molecules:
        spreads.append(spread(np.diff(anchors.searchsorted(edges)), anchors.size))
    shared_keys = sightings.size * identity**WEIGHT
    return Breadth(
        keys=seen / _occupied(shared_keys, int(region_hits.sum())),
        regions=min(spreads),
        molecules=anchors.size,
        covered=seen / shared_keys,
        overlaps=_kinship(sightings, edges, model),
    )


def _kinship(sightings: NDArray[np.int64], edges: NDArray[np.int64], model: GenomeModel) -> Kinship:
    """Each read has errors of its own, but all of them lack the keys that their genome lacks.

    So a relative's hits fall on fewer keys, and meet in more pairs. Distinct keys would not do, as
    at great depth errors show every key once. The regions vote, as a plasmid or a repeat would sway
    a total; where reads are too few to overlap, a region has no vote.
    """
    hits = np.add.reduceat(sightings, edges[:-1])
    pairs = np.add.reduceat(sightings * (sightings - 1), edges[:-1]) // 2
    keys_at_boundary = np.diff(edges) * model.species_boundary**WEIGHT
    pairs_at_boundary = np.rint(hits * (hits - 1) / 2 / keys_at_boundary)
    if np.mean(pairs > pairs_at_boundary) > 0.5:
        return "relative"
    return "strain" if np.mean(pairs < pairs_at_boundary) >= model.strain_regions else "unknown"


def _occupied(boxes: float, balls: float) -> float:
    """How many boxes get a ball, if the balls fall at random."""
    return boxes * -math.expm1(-balls / boxes)
