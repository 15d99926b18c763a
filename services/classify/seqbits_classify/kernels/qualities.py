"""A read's error rate, as spaced keys feel it."""

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.spaced_keys import SPAN
from seqbits_common.jit.compiler import kernel
from seqbits_common.jit.encoding import UNKNOWN, Codes

_PHRED_OFFSET = 33
_STEPS_PER_NAT = 1024
_CERTAIN = 1 << 30
_HOPELESS = 8 * _STEPS_PER_NAT
_WORST_ERROR = 0.75

# Both tables hold whole numbers, so that a read and its reverse complement give the same sums.
_ERRORS = np.minimum(10 ** (-(np.arange(256) - _PHRED_OFFSET) / 10), _WORST_ERROR)
_COSTS = np.rint(-np.log1p(-_ERRORS) * _STEPS_PER_NAT).astype(np.int32)
_SURVIVALS = np.rint(np.exp(-np.arange(_HOPELESS + 1) / _STEPS_PER_NAT) * _CERTAIN).astype(np.int32)


@kernel
def error_rate(codes: Codes, qualities: NDArray[np.uint8], start: int, stop: int) -> float:
    """The uniform error rate that would spoil as many windows as these qualities predict.

    The mean error would not do: a tail of bad bases spoils only its own windows. Qualities that
    never vary are placeholders, and give 0.
    """
    cost = known_run = windows = survivors = 0
    lowest, highest = 255, 0
    for position in range(np.uint64(start), np.uint64(stop)):
        if codes[position] >= UNKNOWN:
            cost = known_run = 0
            continue
        quality = qualities[position]
        lowest, highest = min(lowest, quality), max(highest, quality)
        cost += _COSTS[quality]
        known_run += 1
        if known_run >= SPAN:
            windows += 1
            survivors += _SURVIVALS[np.uint64(min(cost, _HOPELESS))]
            cost -= _COSTS[qualities[position - np.uint64(SPAN - 1)]]
    if lowest >= highest or windows == 0:
        return 0.0
    return float(1 - (survivors / (windows * _CERTAIN)) ** (1 / SPAN))
