"""Arrays that start on a cache line, since a vector that straddles two costs two loads."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

CACHE_LINE = 64


def aligned_zeros(size: int, kind: DTypeLike) -> NDArray[Any]:
    length = size * np.dtype(kind).itemsize
    memory = np.zeros(length + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + length].view(kind)
