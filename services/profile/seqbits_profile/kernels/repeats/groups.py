"""The connected components of a graph."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import inline_kernel, kernel

Numbers = NDArray[np.int64]


@kernel
def connect(groups: Numbers, ones: Numbers, others: Numbers) -> None:
    """Join each pair of items. `groups` holds, for each item, the lowest item of its group."""
    for pair in range(len(ones)):
        one, other = _root(groups, ones[pair]), _root(groups, others[pair])
        groups[max(one, other)] = min(one, other)
    for item in range(len(groups)):
        groups[item] = groups[groups[item]]


@inline_kernel
def _root(groups: Numbers, item: int) -> int:
    while groups[item] != item:
        groups[item] = groups[groups[item]]
        item = groups[item]
    return item
