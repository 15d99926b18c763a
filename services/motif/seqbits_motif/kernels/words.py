"""Penalty tables, which score four columns of many matrices with one load.

A penalty is how far a base scores below the best of its column. A table has a row for each word of
four codes, and a lane for each matrix. Words are in base 5, so that a word with an unknown base has
a row too: it saturates the lanes that have a column there, and only those. Records are joined by an
unknown base, so no loop needs to look for an N or for a record's end.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit import lanes
from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_common.jit.encoding import UNKNOWN, Codes

LETTERS = UNKNOWN + 1
WORD = 4
ROWS: int = LETTERS**WORD
TABLE_BYTES = ROWS * lanes.BYTES

WordRows = NDArray[np.uint16]
Lanes = NDArray[np.unsignedinteger[Any]]


class Groups(NamedTuple):
    """Matrices that share tables, a lane each."""

    tables: Lanes
    """[tables, ROWS, lanes]"""
    first_tables: NDArray[np.int64]
    """[groups + 1]: where each group's tables begin."""
    strides: NDArray[np.int64]
    """[groups]: the windows covered at once. A matrix has that many lanes, each shifted by one."""
    matrices: NDArray[np.int64]
    """[groups, lanes]: the matrix in each lane; -1 for a spare lane, which is always saturated."""


@kernel
def find_rows(codes: Codes, tables: Lanes) -> WordRows:
    """For each position, the offset within a table of the row for the 4-mer that starts there."""
    rows = np.empty(codes.size - WORD + 1, np.uint16)
    first, second, third, fourth = codes[0:], codes[1:], codes[2:], codes[3:]
    for position in range(rows.size):
        word = (first[position] * LETTERS + second[position]) * LETTERS + third[position]
        rows[position] = (word * LETTERS + fourth[position]) * lanes.count(tables)
    return rows


@kernel
def fill_tables(columns: Lanes, tables: Lanes) -> None:
    """Sum `columns` [4 n, LETTERS, lanes] into `tables` [n, ROWS, lanes]."""
    row_size = lanes.count(tables)
    for table in range(tables.shape[0]):
        for word in range(ROWS):
            last_column = table * WORD + WORD - 1
            row = lanes.load(columns, (last_column * LETTERS + word % LETTERS) * row_size)
            letters = word
            for column in range(last_column - 1, last_column - WORD, -1):
                letters //= LETTERS
                cell = (column * LETTERS + letters % LETTERS) * row_size
                row = lanes.saturating_add(row, lanes.load(columns, cell))
            lanes.store(tables, (table * ROWS + word) * row_size, row)


@inline_kernel
def sum_four_windows(
    tables: Lanes, first: int, last: int, rows: WordRows, start: int, gap: int
) -> Any:
    """The penalties, in tables `first` to `last`, of four windows that are `gap` apart.

    Four at once hide the loop's cost and each load's latency. Unsigned indices spare the check
    for negative ones.
    """
    table_size = ROWS * lanes.count(tables)
    table = first * table_size
    a = lanes.load(tables, table + rows[np.uintp(start)])
    b = lanes.load(tables, table + rows[np.uintp(start + gap)])
    c = lanes.load(tables, table + rows[np.uintp(start + 2 * gap)])
    d = lanes.load(tables, table + rows[np.uintp(start + 3 * gap)])
    for _ in range(first + 1, last):
        table += table_size
        start += WORD
        a = lanes.saturating_add(a, lanes.load(tables, table + rows[np.uintp(start)]))
        b = lanes.saturating_add(b, lanes.load(tables, table + rows[np.uintp(start + gap)]))
        c = lanes.saturating_add(c, lanes.load(tables, table + rows[np.uintp(start + 2 * gap)]))
        d = lanes.saturating_add(d, lanes.load(tables, table + rows[np.uintp(start + 3 * gap)]))
    return a, b, c, d
