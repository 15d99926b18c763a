"""Numbers that are mostly small, in seven bits a byte (LEB128)."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import kernel

MAX_BYTES = 9
_MORE = 0x80


@kernel
def write_varints(numbers: NDArray[np.int64], data: NDArray[np.uint8]) -> int:
    """Encode numbers that are not negative, and return the bytes used."""
    size = 0
    for number in numbers:
        while number >= _MORE:
            data[size] = number & _MORE - 1 | _MORE
            number >>= 7
            size += 1
        data[size] = number
        size += 1
    return size


@kernel
def read_varints(data: NDArray[np.uint8], numbers: NDArray[np.int64]) -> int:
    """Decode into `numbers`, which has room for one a byte, and return how many there were."""
    count = np.uint64(0)
    number = shift = 0
    for position in range(data.size):
        byte = data[position]
        number |= (byte & _MORE - 1) << shift
        numbers[count] = number
        # Lengths vary at random, so a mask does the work of a branch: all ones while more follows.
        more = -1 if byte >= _MORE else 0
        count += np.uint64(more + 1)
        number &= more
        shift = shift + 7 & more
    return int(np.int64(count))
