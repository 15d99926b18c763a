"""Result tables. Each is a record array, and its dtype is the one declaration of its row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.void]


def rows_with(kind: np.dtype[np.void], /, **columns: Any) -> Rows:
    """A table from all of its columns. A single value holds for every row.

    >>> rows_with(np.dtype([("motif", int), ("start", int)]), start=[5, 9], motif=2).tolist()
    [(2, 5), (2, 9)]
    """
    arrays = {name: np.asarray(columns[name], kind[name].base) for name in kind.names or ()}
    rows = np.empty(next((len(array) for array in arrays.values() if array.ndim), 1), kind)
    for name, array in arrays.items():
        rows[name] = array
    return rows
