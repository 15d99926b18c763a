"""Result tables. Each is a record array, and its dtype is the one declaration of its row."""

from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.void]
Columns = dict[str, NDArray[Any]]
"""A table held as an array for each column, where copying it into rows would be too slow."""
ResultRow = SimpleNamespace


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


def picked(items: Sequence[object], numbers: NDArray[np.integer]) -> NDArray[np.object_]:
    """A column of objects, such as motifs, from a column of their numbers."""
    return np.fromiter(items, object, len(items)).take(numbers)


class ResultTable:
    """A table as a call returns it. Its attributes are columns, and its items are rows.

    >>> table = ResultTable(start=np.array([5, 9]), reverse=np.array([False, True]))
    >>> table.start, table[1].reverse, [row.start for row in table[:1]]
    (array([5, 9]), True, [5])
    """

    def __init__(self, **columns: NDArray[Any]) -> None:
        vars(self).update(columns)

    @classmethod
    def of(cls, rows: Rows, **converted: NDArray[Any]) -> Self:
        return cls(**{name: rows[name] for name in rows.dtype.names or ()} | converted)

    def replaced(self, **columns: NDArray[Any]) -> Self:
        return type(self)(**vars(self) | columns)

    def columns(self) -> Columns:
        """A new dictionary of the columns, which `pandas.DataFrame` accepts."""
        return dict(vars(self))

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __iter__(self) -> Iterator[ResultRow]:
        for values in zip(*(column.tolist() for column in vars(self).values()), strict=True):
            yield ResultRow(**dict(zip(vars(self), values, strict=True)))

    @overload
    def __getitem__(self, rows: int) -> ResultRow: ...
    @overload
    def __getitem__(self, rows: slice | NDArray[Any]) -> Self: ...
    def __getitem__(self, rows: int | slice | NDArray[Any]) -> ResultRow | Self:
        if isinstance(rows, int | np.integer):
            return ResultRow(**{name: column.item(rows) for name, column in vars(self).items()})
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    def __repr__(self) -> str:
        return f"<{len(self):,} rows of {', '.join(vars(self))}>"

    if TYPE_CHECKING:

        def __getattr__(self, column: str) -> NDArray[Any]: ...
