"""Fast formatting of large tables: numpy builds whole columns, with no Python loop over rows.

A column is an array of byte strings. numpy pads those with zero bytes to one width, so columns can
be laid side by side; deleting every zero byte then closes up all the lines at once.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

Cells = NDArray[np.bytes_]

_GROUP = 10_000
_SMALLEST = 1e-300
_MANTISSAS = 1001  # three digits, or 1000 when they round up
_SIGNS = np.array([b"", b"-"])
_FRACTIONS = np.array([b".%02d" % number for number in range(100)], "S4")


def join(*columns: Cells | bytes) -> bytes:
    """The rows one after another. Plain bytes stand for a column that is the same in every row."""
    return beside(*columns).tobytes().translate(None, b"\0")


def beside(*columns: Cells | bytes) -> Cells:
    """Join several columns into one, which still holds their padding."""
    arrays = [np.asarray(column) for column in columns]
    rows = np.empty(np.broadcast(*arrays).shape, [("", array.dtype) for array in arrays])
    for name, array in zip(rows.dtype.names or (), arrays, strict=True):
        rows[name] = array
    return rows.view(f"S{rows.itemsize}")


def spelled(keys: NDArray[np.integer], spell: Callable[[int], str]) -> Cells:
    """`spell(key)` for each key. It is called only once for a run of equal keys."""
    firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    texts: Cells = np.array([spell(key).encode() for key in keys[firsts].tolist()])
    return np.repeat(texts, np.diff(firsts, append=keys.size))


def integers(values: NDArray[np.integer]) -> Cells:
    """Whole numbers that are not negative.

    >>> join(integers(np.array([0, 42, 1000, 3000000007])), b" ")
    b'0 42 1000 3000000007 '
    """
    groups: list[Cells] = []
    while not groups or values.any():
        higher = values // _GROUP
        places = np.where(higher > 0, values - (higher - 1) * _GROUP, values)
        groups.append(_digit_groups().take(places - (values == 0) if groups else places))
        values = higher
    return beside(*reversed(groups))


@cache
def _digit_groups() -> Cells:
    """A lookup table of "0" to "9999", then "0000" to "9999", then the empty string."""
    plain, padded = ([form % number for number in range(_GROUP)] for form in (b"%d", b"%04d"))
    return np.array([*plain, *padded, b""], "S4")


def hundredths(values: NDArray[np.float64]) -> Cells:
    """Numbers with two decimals.

    >>> join(hundredths(np.array([12.3, -0.05, 0])), b" ")
    b'12.30 -0.05 0.00 '
    """
    steps = np.rint(values * 100).astype(np.int64)
    whole = np.abs(steps) // 100
    return beside(
        _SIGNS.take(steps < 0), integers(whole), _FRACTIONS.take(np.abs(steps) - 100 * whole)
    )


def chances(values: NDArray[np.float64]) -> Cells:
    """Probabilities to three significant digits, and no smaller than 1e-300.

    >>> join(chances(np.array([1, 0.03125001, 9.9996e-5, 2.5e-120])), b" ")
    b'1 0.0313 0.0001 2.5e-120 '
    """
    values = np.maximum(values, _SMALLEST)
    decimals = 2 - np.floor(np.log10(values)).astype(np.int64)
    fewest, most = int(decimals.min()), int(decimals.max())
    mantissas = np.rint(values * (10.0 ** np.arange(most + 1)).take(decimals)).astype(np.int64)
    table = np.concatenate([_decade(count) for count in range(fewest, most + 1)])
    return table.take((decimals - fewest) * _MANTISSAS + mantissas)


@cache
def _decade(decimals: int) -> Cells:
    return np.array([b"%.3g" % (mantissa / 10**decimals) for mantissa in range(_MANTISSAS)])
