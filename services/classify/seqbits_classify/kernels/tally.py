"""A sample's calls at genus or species, summed by their best genome.

All sums are of whole numbers, so the order of the reads does not matter.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.calls import DIVERGENT, NONE, SHARED, Calls
from seqbits_classify.kernels.evidence import MARK_BITS
from seqbits_classify.kernels.spaced_keys import SAMPLING, SPAN
from seqbits_common.jit.compiler import inline_kernel, kernel

BINS_PER_UNIT = 1000
LOWEST_BIN = 600
IDENTITY_BINS = 750
ERROR_STEPS = 1_000_000
SHORT, LONG = 0, 1
ANCHORS = 64
NO_ANCHOR = np.iinfo(np.int64).max

GENOME_SUMS = np.dtype(
    [
        ("reads", np.int64),
        ("bases", np.int64),
        ("hits", np.int64),
        ("errors", np.int64),  # Error rates, in `ERROR_STEPS`.
        ("uncorrected", np.int64),  # Divergent reads that had no allowance for errors.
        ("shared", np.int64),  # Reads that another species of the genus fits too.
        ("species_reads", np.int64),
        ("species_bases", np.int64),
        ("species_weight", np.int64),  # As `species_reads`, with a contig counting as several.
    ]
)


class Tally(NamedTuple):
    sums: NDArray[np.void]
    """[genomes, 2] of GENOME_SUMS, for SHORT and LONG reads."""
    identities: NDArray[np.int64]
    """[genomes, 2, IDENTITY_BINS] Histograms."""
    sightings: NDArray[np.uint32]
    """At the first posting of each witness, a bit for the mark of each fragment that showed it."""
    anchors: NDArray[np.int64]
    """[genomes, ANCHORS] The least distinct anchors of the species' close reads, ascending.

    They are a random sample of the places that such reads come from.
    """


class TallyRule(NamedTuple):
    mates: int
    identity_length: int
    bases_per_read: int
    long_read: int
    close_identity: float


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
        kind = LONG if bases >= rule.mates * rule.long_read else SHORT
        sums = tally.sums[call["nearest"], kind]
        sums["reads"] += 1
        sums["bases"] += bases
        sums["hits"] += call["hits"]
        sums["errors"] += round(call["error_rate"] * ERROR_STEPS)
        sums["uncorrected"] += call["reason"] == DIVERGENT and call["error_rate"] == 0
        sums["shared"] += call["reason"] == SHARED
        if call["node"] == genomes[call["nearest"]]["species"]:
            sums["species_reads"] += 1
            sums["species_bases"] += bases
            sums["species_weight"] += weight
            if call["identity"] >= rule.close_identity:
                _keep_least(tally.anchors[call["nearest"]], call["anchor"])
        # Unknown bases shorten a read too, and show only in its few keys.
        windows = min(bases - rule.mates * (SPAN - 1), 2 * SAMPLING * call["keys"])
        if windows >= least_windows:
            place = round(call["identity"] * BINS_PER_UNIT) - LOWEST_BIN
            tally.identities[call["nearest"], kind, min(max(place, 0), IDENTITY_BINS - 1)] += weight


@inline_kernel
def _keep_least(least: NDArray[np.int64], number: int) -> None:
    if number < least[-1]:
        place = np.searchsorted(least, number)
        if least[place] != number:
            for later in range(least.size - 1, place, -1):
                least[later] = least[later - 1]
            least[place] = number
