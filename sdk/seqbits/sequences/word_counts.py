"""Counting short words, for a background model."""

import numpy as np
from numpy.typing import NDArray

from seqbits.sequences.chunks import Chunk

_UNKNOWN = 4
_CASE_BIT = 0x20
_UPPER = {
    letter: code for code, letters in enumerate([b"A", b"C", b"G", b"TU"]) for letter in letters
}
_MASKING = bytes(_UPPER.get(byte, _UNKNOWN) for byte in range(256))
_EITHER_CASE = bytes(_UPPER.get(byte & ~_CASE_BIT, _UNKNOWN) for byte in range(256))


def count_words(chunk: Chunk, length: int, mask_lowercase: bool = False) -> NDArray[np.float64]:
    """Each word of A, C, G and T (or U) within a record, in alphabetical order.

    >>> count_words(Chunk.of("ab", ["AAcNA", "C"]), 2)[:4].tolist()
    [1.0, 1.0, 0.0, 0.0]
    """
    if length == 1:
        # Comparisons are several times faster than translating and binning.
        letters = np.frombuffer(chunk.bases, np.uint8)
        letters = letters if mask_lowercase else letters & np.uint8(0xFF ^ _CASE_BIT)
        a, c, g, t, u = (np.count_nonzero(letters == letter) for letter in b"ACGTU")
        return np.array([a, c, g, t + u], np.float64)
    codes = np.frombuffer(
        chunk.bases.translate(_MASKING if mask_lowercase else _EITHER_CASE), np.uint8
    )
    codes = np.insert(codes, chunk.starts, _UNKNOWN)
    words = np.zeros(max(codes.size - length + 1, 0), np.uint16)
    for place in range(length):
        words = words * np.uint16(5) + codes[place : place + words.size]
    counts = np.bincount(words, minlength=5**length).reshape((5,) * length)
    return counts[(slice(_UNKNOWN),) * length].ravel().astype(np.float64)
