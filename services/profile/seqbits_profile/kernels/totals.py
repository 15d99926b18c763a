"""Sums over whole records."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import kernel
from seqbits_common.jit.encoding import Codes
from seqbits_profile.kernels.mixing import NO_DATA
from seqbits_profile.kernels.smoothing import Positions, Raw


@kernel
def sum_records(raw: Raw, offsets: Positions, known: Positions, units: Positions) -> None:
    """The number of known bases between each two offsets, and the sum of their values."""
    for record in range(len(known)):
        values = raw[offsets[record] : offsets[record + 1]]
        gaps = total = 0
        for position in range(values.size):
            gaps += values[position] == NO_DATA
            total += values[position]
        known[record], units[record] = values.size - gaps, total - gaps * NO_DATA


@kernel
def count_triples(codes: Codes, counts: NDArray[np.int64]) -> None:
    """Add each three consecutive codes to `counts`, a cube with a row for unknown bases too."""
    for position in range(codes.size - 2):
        counts[codes[position], codes[position + 1], codes[position + 2]] += 1
