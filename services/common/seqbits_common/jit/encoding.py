"""Bases as codes: A, C, G, T are 0 to 3, so that a base's complement is 3 minus its code."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import kernel

Codes = NDArray[np.uint8]

UNKNOWN = 4
"""The code of N, of every other ambiguous letter and of a gap."""

_CASE_BIT = 0x20
_A, _C, _G, _T, _U = b"acgtu"


def encode(bases: bytes) -> Codes:
    """The code of each letter. Case is ignored, and U is T.

    >>> encode(b"ACgtuN-").tolist()
    [0, 1, 2, 3, 3, 4, 4]
    """
    codes = np.empty(len(bases), np.uint8)
    _encode(np.frombuffer(bases, np.uint8), codes)
    return codes


@kernel
def _encode(letters: NDArray[np.uint8], codes: Codes) -> None:
    # Comparisons vectorise; a lookup table does not.
    for position in range(letters.size):
        letter = np.uint8(letters[position] | _CASE_BIT)
        code = np.uint8(UNKNOWN)
        code = np.uint8(0) if letter == _A else code
        code = np.uint8(1) if letter == _C else code
        code = np.uint8(2) if letter == _G else code
        code = np.uint8(3) if (letter == _T) | (letter == _U) else code
        codes[position] = code
