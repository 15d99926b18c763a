"""Lines of text made a column at a time, so that a line costs no Python call.

A column is an array of byte strings. numpy pads those with zero bytes to one width, so columns can
be laid side by side; deleting every zero byte then closes up all the lines at once.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

Text = NDArray[np.bytes_]

_GROUP = 1000
_SMALLEST = 1e-300


def join(*columns: Text | bytes) -> bytes:
    """The rows one after another. Plain bytes stand for a column that is the same in every row."""
    return beside(*columns).tobytes().translate(None, b"\0")


def beside(*columns: Text | bytes) -> Text:
    """Several columns as one, with the padding still inside."""
    arrays = [np.asarray(column) for column in columns]
    rows = np.empty(np.broadcast(*arrays).shape, [("", array.dtype) for array in arrays])
    for name, array in zip(rows.dtype.names or (), arrays, strict=True):
        rows[name] = array
    return rows.view(f"S{rows.itemsize}")


def looked_up(keys: NDArray[np.integer], spell: Callable[[int], str]) -> Text:
    """The text of each key, for keys that lie close together. Each is spelled only once."""
    lowest = int(keys.min())
    places = keys - lowest
    present = np.flatnonzero(np.bincount(places))
    texts = np.array([spell(key).encode() for key in (present + lowest).tolist()])
    table = np.zeros(present[-1] + 1, texts.dtype)
    table[present] = texts
    return table.take(places)


def integers(values: NDArray[np.integer]) -> Text:
    """Whole numbers that are not negative.

    >>> join(integers(np.array([0, 42, 1000, 3000000007])), b" ")
    b'0 42 1000 3000000007 '
    """
    higher, group = np.divmod(values, _GROUP)
    groups = [_digit_groups().take(group + _GROUP * (higher > 0))]
    while higher.any():
        blank = higher == 0
        higher, group = np.divmod(higher, _GROUP)
        groups.append(_digit_groups().take(group + _GROUP * (higher > 0) - blank))
    return beside(*reversed(groups))


@cache
def _digit_groups() -> Text:
    """0 to 999, then 000 to 999, then nothing."""
    plain, padded = ([form % number for number in range(_GROUP)] for form in (b"%d", b"%03d"))
    return np.array([*plain, *padded, b""], "S4")


def hundredths(values: NDArray[np.float64]) -> Text:
    """Numbers with two decimals.

    >>> join(hundredths(np.array([12.3, -0.05, 0])), b" ")
    b'12.30 -0.05 0.00 '
    """
    steps = np.rint(values * 100).astype(np.int64)
    whole, fraction = np.divmod(np.abs(steps), 100)
    sign = np.array([b"", b"-"]).take(steps < 0)
    return beside(sign, integers(whole), looked_up(fraction, ".{:02}".format))


def chances(values: NDArray[np.float64]) -> Text:
    """Probabilities to three significant digits, and no smaller than 1e-300.

    >>> join(chances(np.array([1, 0.03125001, 9.9996e-5, 2.5e-120])), b" ")
    b'1 0.0313 0.0001 2.5e-120 '
    """
    values = np.maximum(values, _SMALLEST)
    decimals = 2 - np.floor(np.log10(values)).astype(np.int64)
    digits = np.rint(values * (10.0 ** np.arange(decimals.max() + 1))[decimals]).astype(np.int64)
    return looked_up(decimals << 10 | digits, _spell_chance)


@cache
def _spell_chance(key: int) -> str:
    return f"{(key & 1023) / 10 ** (key >> 10):.3g}"
