"""Tells the ancient paralogues of genes from old repeats.

Both are diverged copies. But selection keeps most of a gene's changes to the third base of its
codons, while a dead transposon decays evenly.
"""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_common.jit.intrinsics import count_ones
from seqbits_common.placement.packed import WORD, Packed, first_bases
from seqbits_profile.kernels.repeats.copies import CopyAlignments
from seqbits_profile.kernels.repeats.extension import Blocks
from seqbits_profile.kernels.repeats.settings import COPY
from seqbits_profile.kernels.repeats.strands import mismatches

_CODONS = WORD // 3
_EVERY_THIRD = sum(1 << 6 * codon for codon in range(_CODONS))


@kernel
def find_paralogues(
    query: Packed, target: Packed, chains: CopyAlignments, blocks: Blocks
) -> NDArray[np.bool_]:
    found = np.zeros(len(chains), np.bool_)
    for number, chain in enumerate(chains):
        if chain["matches"] < COPY.ancient_identity * chain["aligned"]:
            bias = 0.0
            for block in blocks[chain["first"] : chain["stop"]]:
                bias += _frame_bias(query, target, block)
            # Each block adds a variance of 4.
            deviation = 2 * np.sqrt(chain["stop"] - chain["first"])
            found[number] = bias > COPY.frame_deviations * deviation
    return found


@inline_kernel
def _frame_bias(query: Packed, target: Packed, block: np.void) -> float:
    """The χ² of a block's mismatches over the three frames, less the 2 that chance would give."""
    one = two = three = 0
    for at in range(block["start"], block["end"], 3 * _CODONS):
        differing = mismatches(query, target, at, block["shift"]) & first_bases(block["end"] - at)
        one += count_ones(differing & _EVERY_THIRD)
        two += count_ones(differing & _EVERY_THIRD << 2)
        three += count_ones(differing & _EVERY_THIRD << 4)
    total = one + two + three
    return 3 * (one * one + two * two + three * three) / total - total - 2 if total else 0.0
