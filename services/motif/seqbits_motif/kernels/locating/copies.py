"""Sequences that are diverged copies of each other, once they are aligned on a site."""

import math

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import kernel
from seqbits_common.jit.encoding import UNKNOWN, Codes
from seqbits_common.jit.intrinsics import count_ones

COLUMNS = 128
"""This many bases are compared, half before the site and half after."""

_RECENT = 2000
"""A row is compared with the last this many that were kept, which include any common repeat."""
_NEAREST = np.uint64(0xFFFFFFFF << 32), np.uint64(0xFFFFFFFF)
"""The 32 columns on each side that are nearest the site, as bits of the two words."""
_CHANCE_IDENTITY, _DEVIATIONS = 0.3, 5.0
"""Two rows are copies if they exceed this identity by this many binomial standard deviations."""


@kernel
def unlike_earlier(rows: Codes) -> NDArray[np.bool_]:
    """Which of [rows, COLUMNS] share no more bases with any earlier kept row than chance allows."""
    allowed = np.empty(COLUMNS + 1)
    for known in range(COLUMNS + 1):
        spread = math.sqrt(known * _CHANCE_IDENTITY * (1 - _CHANCE_IDENTITY))
        allowed[known] = known * _CHANCE_IDENTITY + _DEVIATIONS * spread
    # For each word of 64 columns: which are known, and the low and the high bit of their codes.
    planes = np.zeros((len(rows), COLUMNS // 64, 3), np.uint64)
    kept, count = np.zeros(len(rows), np.bool_), 0
    for row in range(len(rows)):
        own = planes[count]
        own[:] = 0
        for column in range(COLUMNS):
            code, word, bit = rows[row, column], column // 64, np.uint64(column % 64)
            own[word, 0] |= np.uint64(code != UNKNOWN) << bit
            own[word, 1] |= np.uint64(code & 1) << bit
            own[word, 2] |= np.uint64(code >> 1 & 1) << bit
        kept[row] = True
        for other in range(max(0, count - _RECENT), count):
            known = same = 0
            for word, nearest in enumerate(_NEAREST):
                both, theirs = own[word, 0] & planes[other, word, 0], planes[other, word]
                alike = both & ~(own[word, 1] ^ theirs[1] | own[word, 2] ^ theirs[2])
                known, same = known + count_ones(both), same + count_ones(alike)
                # An old copy stays aligned only as far as its first indel.
                kept[row] &= count_ones(alike & nearest) <= allowed[count_ones(both & nearest)]
            kept[row] &= same <= allowed[known]
        count += kept[row]
    return kept
