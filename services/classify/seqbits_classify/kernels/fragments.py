"""A batch of reads as one run of codes, so that later stages need not know where a read ends."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import kernel
from seqbits_common.jit.encoding import UNKNOWN, Codes


class Fragments(NamedTuple):
    """Reads, or pairs of reads. An `UNKNOWN` follows each read, so no window spans two."""

    codes: Codes
    error_rates: NDArray[np.float32]
    """[fragments] The mean error probability, or 0 where there are no qualities."""
    starts: NDArray[np.int64]
    """[fragments + 1] Fragment i is `codes[starts[i] : starts[i + 1]]`."""


@kernel
def place_reads(
    values: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    targets: NDArray[np.int64],
    placed: NDArray[np.uint8],
) -> None:
    """Copy each read's codes to their target, and close it with `UNKNOWN`."""
    for read in range(targets.size):
        source = values[offsets[read] : offsets[read + 1]]
        target = placed[targets[read] :]
        for position in range(source.size):
            target[position] = source[position]
        target[source.size] = UNKNOWN
