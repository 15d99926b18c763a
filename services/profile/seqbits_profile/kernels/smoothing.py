"""Windowed means of the raw profile.

A Blackman window is a constant plus two cosines. So five running sums, of the values alone and
times each wave's cosine and sine, give any window's sum by subtraction, whatever its width.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import borrowing_kernel, inline_kernel
from seqbits_profile.kernels.mixing import NO_DATA, UNITS_PER_BIT

Raw = NDArray[np.uint16]
Positions = NDArray[np.int64]

_Sums = tuple[complex, complex, complex, complex, complex]

TERMS = 5
_BLACKMAN = (0.42, 0.5, 0.5, 0.08, 0.08)

u64 = np.uint64


class SmoothingWindows(NamedTuple):
    """The bounds and middle of each window, in rising order."""

    starts: Positions
    middles: Positions
    ends: Positions


@borrowing_kernel
def smooth(
    raw: Raw,
    windows: SmoothingWindows,
    waves: NDArray[np.float64],
    at_starts: NDArray[np.complex128],
    bits: NDArray[np.float32],
) -> None:
    """The weighted mean of the known values in each window; NaN where its middle is unknown.

    `waves` has a row of the `TERMS` for each position of a period. `at_starts` is scratch, with a
    row for each window. Real parts sum values, and imaginary parts sum their weights.
    """
    starts, middles, ends = windows
    sums, position, opened = (0j, 0j, 0j, 0j, 0j), starts[0], 0
    phase = position % len(waves)
    for window in range(len(bits)):
        while opened < len(bits) and starts[opened] < ends[window]:
            sums, phase = _add(sums, raw[position : starts[opened]], waves, phase)
            position = starts[opened]
            for term in range(TERMS):
                at_starts[opened, term] = sums[term]
            opened += 1
        sums, phase = _add(sums, raw[position : ends[window]], waves, phase)
        position = ends[window]

        middle, weighted = waves[middles[window] % len(waves)], 0j
        for term in range(TERMS):
            weighted += _scaled(
                sums[term] - at_starts[window, term], _BLACKMAN[term] * middle[term]
            )
        mean = max(weighted.real, 0.0) / weighted.imag / UNITS_PER_BIT
        bits[window] = np.nan if raw[middles[window]] == NO_DATA else mean


@inline_kernel
def _add(sums: _Sums, raw: Raw, waves: NDArray[np.float64], phase: int) -> tuple[_Sums, int]:
    for position in range(raw.size):
        if raw[position] != NO_DATA:
            value, wave = complex(raw[position], 1), waves[u64(phase)]
            sums = (
                sums[0] + value,
                sums[1] + _scaled(value, wave[1]),
                sums[2] + _scaled(value, wave[2]),
                sums[3] + _scaled(value, wave[3]),
                sums[4] + _scaled(value, wave[4]),
            )
        phase = phase + 1 if phase + 1 < len(waves) else 0
    return sums, phase


@inline_kernel
def _scaled(value: complex, factor: float) -> complex:
    return complex(value.real * factor, value.imag * factor)
