"""Random numbers for kernels: SplitMix64, whose whole state is one word."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import inline_kernel

Stream = NDArray[np.uint64]
"""One element, which every draw advances."""

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIXER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIXER = np.uint64(0x94D049BB133111EB)


@inline_kernel
def below(stream: Stream, bound: int) -> int:
    """A uniform integer in [0, bound). The bound must be below 2³²."""
    stream[0] += _INCREMENT
    word = stream[0]
    word = (word ^ (word >> np.uint64(30))) * _FIRST_MIXER
    word = (word ^ (word >> np.uint64(27))) * _SECOND_MIXER
    return int(np.int64(((word >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32)))
