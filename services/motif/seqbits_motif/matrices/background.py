"""The base frequencies that scores and p-values are measured against."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seqbits.errors import InvalidInput

Background = NDArray[np.float64]
"""The frequencies of A, C, G and T."""

UNIFORM: Background = np.full(4, 0.25)

_PRIOR_BASES = 100  # a short input says little about its composition
_RAREST = 1e-6
_MAX_AMOUNT = 1e15


def from_counts(counts: ArrayLike) -> Background:
    """The composition of some sequences, shrunk toward uniform when they are short."""
    shrunk = _checked(counts, "input_counts") + _PRIOR_BASES * UNIFORM
    return _normalised(np.maximum(shrunk, _RAREST * shrunk.sum()))


def from_frequencies(amounts: ArrayLike) -> Background:
    """Frequencies that a caller chose, on any scale."""
    checked = _checked(amounts, "background")
    if checked.min() <= _RAREST * checked.sum() / 2:
        raise InvalidInput(f"each base needs a frequency of at least {_RAREST:g}", "background")
    return _normalised(checked)


def of_strands(background: Background, strands: int) -> Background:
    """For two strands, average A with T and C with G, so that both have the same p-values."""
    return (background + background[::-1]) / 2 if strands == 2 else background


def _checked(amounts: ArrayLike, field: str) -> NDArray[np.float64]:
    values = np.asarray(amounts, np.float64)
    if not ((values >= 0) & (values <= _MAX_AMOUNT)).all():
        raise InvalidInput(f"each amount must be between 0 and {_MAX_AMOUNT:g}", field)
    return values


def _normalised(amounts: NDArray[np.float64]) -> Background:
    return amounts / float(amounts.sum())
