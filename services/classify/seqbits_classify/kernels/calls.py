"""The call that either model makes for each fragment, which is a read or a pair."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.mapping.seeds import SPAN, is_simple
from seqbits_common.jit.compiler import kernel
from seqbits_common.jit.encoding import UNKNOWN, Codes

NONE = -1

# Why a call is not more specific. These are the values of `Reason` on the wire.
RESOLVED = 0
SHARED = 1
DIVERGENT = 2
NO_MATCH = 3
WEAK_MATCH = 4
TOO_SHORT = 5
AMBIGUOUS_BASES = 6
LOW_COMPLEXITY = 7
REASONS = 8

CALL = np.dtype(
    [
        ("node", np.int32),  # The taxon called, or NONE.
        ("nearest", np.int32),  # The best species or class of a classified fragment, or NONE.
        ("hits", np.int32),  # How many of its seeds or k-mers the best one holds.
        ("keys", np.int32),
        ("confidence", np.float32),
        ("identity", np.float32),  # Corrected for errors, so it can pass 1. Genome model only.
        ("error_rate", np.float32),
        ("reason", np.int32),
    ]
)
Calls = NDArray[np.void]


class Rule(NamedTuple):
    """The least score and the least confidence that a call must have."""

    min_score: float
    confidence: float


@kernel
def unusable_reason(codes: Codes, width: int, otherwise: int) -> int:
    """Why a fragment has few usable windows of `width`, or `otherwise` if it has enough."""
    window = known_run = longest_run = unknown = windows = informative = 0
    for code in codes:
        known_run = known_run + 1 if code < UNKNOWN else 0
        longest_run = max(longest_run, known_run)
        unknown += code >= UNKNOWN
        window = window << 2 | code & 3
        if known_run >= SPAN:
            windows += 1
            informative += not is_simple(window)
    if longest_run < width:
        # One or two unknown codes are only the ends of the reads.
        return AMBIGUOUS_BASES if codes.size > 2 * width and unknown > 2 else TOO_SHORT
    if 2 * informative < windows:
        return LOW_COMPLEXITY
    return AMBIGUOUS_BASES if 2 * unknown > codes.size else otherwise


@kernel
def has_window(codes: Codes, width: int, unless_simple: bool) -> bool:
    """Whether there are `width` known bases in a row."""
    window = known_run = 0
    for code in codes:
        known_run = known_run + 1 if code < UNKNOWN else 0
        window = window << 2 | code & 3
        if known_run >= width and not (unless_simple and is_simple(window)):
            return True
    return False
