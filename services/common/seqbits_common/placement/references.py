"""References laid end to end in one packed array."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_common.jit.encoding import UNKNOWN, Codes
from seqbits_common.jit.intrinsics import i64
from seqbits_common.placement.packed import Packed, pack, scrambled

GAP = 384
"""The bases before and after each reference. No comparison reaches across so many."""

_GUIDE_BITS = 16


class ReferenceLayout(NamedTuple):
    starts: NDArray[np.int64]
    """[references + 1] The last is the length of the whole array, in bases."""
    stops: NDArray[np.int64]
    guide: NDArray[np.int32]
    """The reference at each multiple of 65,536 bases, from which a search starts."""

    @staticmethod
    def of(lengths: Sequence[int] | NDArray[np.int64]) -> "ReferenceLayout":
        bases = np.array(lengths, np.int64)
        starts = np.cumsum([GAP, *(-(-bases // 4) * 4 + GAP)])
        marks = np.arange(0, starts[-1], 1 << _GUIDE_BITS)
        guide = np.maximum(np.searchsorted(starts, marks, "right") - 1, 0)
        return ReferenceLayout(starts, starts[:-1] + bases, guide.astype(np.int32))


@inline_kernel
def reference_at(layout: ReferenceLayout, position: int) -> int:
    reference = i64(layout.guide[np.uint64(position >> _GUIDE_BITS)])
    while position >= layout.starts[np.uint64(reference + 1)]:
        reference += 1
    return reference


def laid_out(references: Iterable[Iterable[Codes]]) -> Iterator[Packed]:
    """The pieces of the array. Each of a reference's blocks but the last must fill whole bytes.

    Unknown bases and gaps become arbitrary ones that depend only on their place in the reference.
    They match a query no better than chance does, so no kernel needs to know where they are.
    """
    gap = _filled(np.full(GAP, UNKNOWN, np.uint8), -GAP)
    yield gap
    for blocks in references:
        offset = 0
        for codes in blocks:
            yield _filled(codes, offset)
            offset += codes.size
        yield gap


def _filled(codes: Codes, offset: int) -> Packed:
    filled = codes.copy()
    _fill_unknown(filled, offset)
    return pack(filled)


@kernel
def _fill_unknown(codes: Codes, offset: int) -> None:
    for place in range(codes.size):
        if codes[place] >= UNKNOWN:
            codes[place] = scrambled(offset + place, 2)
