"""Result tables. Each is a record array, and its dtype is the one declaration of its row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.void]
Columns = dict[str, NDArray[Any]]
"""A table held as an array for each column, where copying it into rows would be too slow."""


def rows_with(kind: np.dtype[np.void], /, **columns: Any) -> Rows:
    """A table from all of its columns. A single value holds for every row.

    >>> rows_with(np.dtype([("motif", int), ("start", int)]), start=[5, 9], motif=2).tolist()
    [(2, 5), (2, 9)]
    """
    arrays = columns_with(kind, **columns)
    rows = np.empty(next((len(array) for array in arrays.values() if array.ndim), 1), kind)
    for name, array in arrays.items():
        rows[name] = array
    return rows


def columns_with(kind: np.dtype[np.void], /, **columns: Any) -> Columns:
    return {name: np.asarray(columns[name], kind[name].base) for name in kind.names or ()}


def joined_columns(parts: Sequence[Columns]) -> Columns:
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
