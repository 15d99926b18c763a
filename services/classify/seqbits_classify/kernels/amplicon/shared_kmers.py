"""Counts how many of a read's k-mers each column of a bit matrix holds.

A k-mer's row has one bit for each column, so one vector operation serves 512 columns. Rows are
added by carry-save adders (Harley and Seal), which keep each column's count as bit planes.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit import lanes
from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_common.jit.encoding import UNKNOWN, Codes
from seqbits_common.jit.intrinsics import prefetch

K = 8
KMERS = (4**K + 4 ** (K // 2)) // 2
"""The canonical k-mers. They number the rows, and one more row is empty, for padding."""
WORDS = lanes.BYTES // 2
BLOCK_COLUMNS = 16 * WORDS
"""Column c of a block is bit c // WORDS of word c % WORDS."""
_ROWS_AT_ONCE = 16
_PREFETCH_ROWS = 48
LIST_SIZE = KMERS + _PREFETCH_ROWS + _ROWS_AT_ONCE
"""Room for any read's rows and their padding."""

Block = NDArray[np.uint16]
"""[KMERS + 1, WORDS]"""
Rows = NDArray[np.int32]


@kernel
def distinct_kmers(
    codes: Codes, stride: int, row_of_kmer: Rows, seen: NDArray[np.bool_], rows: Rows
) -> tuple[int, int]:
    """Write each k-mer's row once, and pad the list. Returns the distinct k-mers, and all of them.

    A k-mer starts at every `stride`th base of each run of known bases. `seen` has a flag for each
    row, and is left all false.
    """
    kmer = distinct = windows = 0
    lacking = K
    for code in codes:
        lacking = lacking - 1 if code < UNKNOWN else K
        kmer = (kmer << 2 | code & 3) & 4**K - 1
        if lacking == 0:
            row = np.uint32(row_of_kmer[np.uint32(kmer)])
            rows[np.uint32(distinct)] = row
            distinct += not seen[row]
            seen[row] = True
            windows += 1
            lacking = stride
    for number in range(distinct):
        seen[np.uint32(rows[number])] = False
    for number in range(distinct, distinct + LIST_SIZE - KMERS):
        rows[number] = KMERS
    return distinct, windows


@inline_kernel
def prefetch_first_rows(block: Block, rows: Rows) -> None:
    """Start loading the rows that `count_shared` will need before it can ask for them."""
    for number in range(_PREFETCH_ROWS):
        prefetch(block, rows[number] * WORDS)


@kernel
def count_shared(
    block: Block, rows: Rows, distinct: int, planes: NDArray[np.uint16], counts: NDArray[np.uint16]
) -> None:
    """Write the sum of these rows for each of the block's columns. `planes` is [16 * WORDS]."""
    zero = lanes.load(block, KMERS * WORDS)
    depth = 4
    while distinct >> depth:
        lanes.store(planes, depth * WORDS, zero)
        depth += 1
    ones = twos = fours = eights = zero
    for start in range(0, distinct, _ROWS_AT_ONCE):
        for ahead in range(_ROWS_AT_ONCE):
            prefetch(block, rows[np.uint32(start + _PREFETCH_ROWS + ahead)] * WORDS)
        first, fours, twos, ones = _add_eight(block, rows, start, fours, twos, ones)
        second, fours, twos, ones = _add_eight(block, rows, start + 8, fours, twos, ones)
        carry, eights = _add(eights, first, second)
        for plane in range(4, depth):
            held = lanes.load(planes, plane * WORDS)
            lanes.store(planes, plane * WORDS, held ^ carry)
            carry = held & carry
    lanes.store(planes, 0, ones)
    lanes.store(planes, WORDS, twos)
    lanes.store(planes, 2 * WORDS, fours)
    lanes.store(planes, 3 * WORDS, eights)
    for bit in range(16):
        total = zero
        for plane in range(depth - 1, -1, -1):
            total = total + total + (lanes.load(planes, plane * WORDS) >> bit & 1)
        lanes.store(counts, bit * WORDS, total)


@inline_kernel
def _add(a: Any, b: Any, c: Any) -> tuple[Any, Any]:
    """The carry and the sum of three bits, in every position."""
    either = a ^ b
    return a & b | either & c, either ^ c


@inline_kernel
def _add_two(block: Block, rows: Rows, start: int, ones: Any) -> tuple[Any, Any]:
    first, second = rows[np.uint32(start)], rows[np.uint32(start + 1)]
    return _add(ones, lanes.load(block, first * WORDS), lanes.load(block, second * WORDS))


@inline_kernel
def _add_four(block: Block, rows: Rows, start: int, twos: Any, ones: Any) -> tuple[Any, Any, Any]:
    first, ones = _add_two(block, rows, start, ones)
    second, ones = _add_two(block, rows, start + 2, ones)
    carry, twos = _add(twos, first, second)
    return carry, twos, ones


@inline_kernel
def _add_eight(
    block: Block, rows: Rows, start: int, fours: Any, twos: Any, ones: Any
) -> tuple[Any, Any, Any, Any]:
    first, twos, ones = _add_four(block, rows, start, twos, ones)
    second, twos, ones = _add_four(block, rows, start + 4, twos, ones)
    carry, fours = _add(fours, first, second)
    return carry, fours, twos, ones
