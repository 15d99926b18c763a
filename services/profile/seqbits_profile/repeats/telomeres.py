"""Tells which simple repeats are telomeres.

Most eukaryotes end their chromosomes in a short repeat whose strand towards the end is rich in T
and in runs of G: TTAGGG, TTTAGGG, TTAGG, TTGGGG, and the irregular repeats of yeasts.
"""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.encoding import Codes
from seqbits_profile.kernels.repeats.tandem import Arrays
from seqbits_profile.repeats.packed import PackedGenome

SHORTEST_UNIT = 5
"""A telomere that seems to have a shorter period is irregular, and has no unit."""

_REACH = 300
"""A telomere is within this many bases of a record's outermost known base, or its own next part."""
_MIN_BASES = 40  # A shorter array is not taken for a telomere.
_SAMPLE = 10_000  # An array's composition is judged on at most this many bases.
_LONGEST_UNIT = 30  # A regular array with a unit of more bases is not a telomere.
_IRREGULAR = 0.9  # An array whose copies have at most this identity may have any period.
_G = 2


def find_telomeres(genome: PackedGenome, arrays: Arrays) -> NDArray[np.bool_]:
    starts, ends, periods = arrays["start"], arrays["end"], arrays["period"]
    # An irregular repeat can seem to have any period.
    is_irregular = arrays["matches"] <= _IRREGULAR * arrays["aligned"]
    has_unit = (periods >= SHORTEST_UNIT) & (periods <= _LONGEST_UNIT)
    candidates = np.flatnonzero((has_unit | is_irregular) & (ends - starts >= _MIN_BASES))

    records = genome.records_of(starts[candidates])
    firsts = genome.run_starts[np.searchsorted(genome.run_starts, genome.offsets[records])]
    lasts = genome.run_ends[np.searchsorted(genome.run_starts, genome.offsets[records + 1]) - 1]
    found = np.zeros(len(arrays), bool)
    # A record's start is its end on the other strand, where positions are negative.
    for is_reverse, order, tips, outer, inner in (
        (False, slice(None, None, -1), lasts, ends, starts),
        (True, slice(None), -firsts, -starts, -ends),
    ):
        tip = reached = 2 * genome.length
        for at, own_tip in zip(candidates[order].tolist(), tips[order].tolist(), strict=True):
            if own_tip != tip:
                tip = reached = own_tip
            if outer[at] >= reached - _REACH:
                codes = genome.codes(starts[at], min(ends[at], starts[at] + _SAMPLE))
                if _is_g_strand(3 - codes[::-1] if is_reverse else codes):
                    found[at], reached = True, inner[at]
    return found


def _is_g_strand(codes: Codes) -> bool:
    a, c, g, t = np.bincount(codes, minlength=4) / len(codes)
    pairs_of_g = np.mean((codes[1:] == _G) & (codes[:-1] == _G))
    return bool(g >= max(0.25, 1.4 * c) and t >= 0.18 and a <= 0.27 and pairs_of_g >= 0.08)
