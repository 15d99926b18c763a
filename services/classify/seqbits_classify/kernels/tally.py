"""A sample's calls at genus or species, summed by their best genome.

All sums are of whole numbers, so the order of the reads does not matter.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.calls import DIVERGENT, NONE, Calls
from seqbits_classify.kernels.evidence import MARK_BITS
from seqbits_classify.kernels.spaced_keys import SAMPLING, SPAN
from seqbits_common.jit.compiler import kernel

BINS_PER_UNIT = 1000
LOWEST_BIN = 600
IDENTITY_BINS = 750
ERROR_STEPS = 1_000_000

GENOME_SUMS = np.dtype(
    [
        ("reads", np.int64),
        ("bases", np.int64),
        ("hits", np.int64),
        ("errors", np.int64),  # Error rates, in `ERROR_STEPS`.
        ("uncorrected", np.int64),  # Divergent reads that had no allowance for errors.
        ("species_reads", np.int64),
        ("species_bases", np.int64),
        ("species_weight", np.int64),  # As `species_reads`, with a contig counting as several.
    ]
)


class Tally(NamedTuple):
    sums: NDArray[np.void]
    """[genomes] of GENOME_SUMS."""
    identities: NDArray[np.int64]
    """[genomes, IDENTITY_BINS] Histograms."""
    sightings: NDArray[np.uint32]
    """At the first posting of each witness, a bit for the mark of each fragment that showed it."""


class TallyRule(NamedTuple):
    mates: int
    identity_length: int
    bases_per_read: int


@kernel
def add_calls(
    calls: Calls,
    starts: NDArray[np.int64],
    witnesses: NDArray[np.int64],
    genomes: NDArray[np.void],
    rule: TallyRule,
    tally: Tally,
) -> None:
    for witness in witnesses:
        tally.sightings[witness >> MARK_BITS] |= 1 << (witness & (1 << MARK_BITS) - 1)
    least_windows = rule.identity_length - SPAN + 1
    for fragment in range(calls.size):
        call = calls[fragment]
        if call["node"] == NONE or call["node"] < genomes[call["nearest"]]["genus"]:
            continue
        bases = starts[fragment + 1] - starts[fragment] - rule.mates
        weight = 1 + bases // rule.bases_per_read
        sums = tally.sums[call["nearest"]]
        sums["reads"] += 1
        sums["bases"] += bases
        sums["hits"] += call["hits"]
        sums["errors"] += round(call["error_rate"] * ERROR_STEPS)
        sums["uncorrected"] += call["reason"] == DIVERGENT and call["error_rate"] == 0
        if call["node"] == genomes[call["nearest"]]["species"]:
            sums["species_reads"] += 1
            sums["species_bases"] += bases
            sums["species_weight"] += weight
        # Unknown bases shorten a read too, and show only in its few keys.
        windows = min(bases - rule.mates * (SPAN - 1), 2 * SAMPLING * call["keys"])
        if windows >= least_windows:
            place = round(call["identity"] * BINS_PER_UNIT) - LOWEST_BIN
            tally.identities[call["nearest"], min(max(place, 0), IDENTITY_BINS - 1)] += weight
