"""A sequence's features under each model, and the compact form that the store keeps them in."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.kmers import find_features, number_features
from seqbits_classify.kernels.spaced_keys import HASH_BITS, WITNESS_LIMIT, reference_keys
from seqbits_classify.kernels.varints import MAX_BYTES, read_varints, write_varints
from seqbits_classify.panel.constants import GenomeModel, Model
from seqbits_common.jit.encoding import Codes

PART_BITS = 6
"""Keys are stored in parts by their top bits, so that an index is built a part at a time."""
WITNESS_PART = 1 << PART_BITS
"""One more part has the witnesses again, in the order in which they first occur."""

Numbers = NDArray[np.int64]


class Vocabulary(NamedTuple):
    """The strand-invariant k-mers of one length."""

    k: int
    features: NDArray[np.int32]
    """[4^k] Each k-mer's feature."""
    kmers: NDArray[np.int32]
    """Each feature's lesser k-mer."""

    def occurring(self, codes: Codes) -> tuple[Numbers, Numbers]:
        """The features that occur, in order, and how often."""
        found = np.empty(codes.size, np.int32)
        found = found[: find_features(codes, self.k, self.features, found)]
        features, counts = np.unique(found, return_counts=True)
        return features.astype(np.int64), counts


def feature_count(k: int) -> int:
    palindromes = 0 if k % 2 else 1 << k
    return ((1 << 2 * k) + palindromes) // 2


@lru_cache(maxsize=4)
def vocabulary(k: int) -> Vocabulary:
    features, kmers = np.empty(4**k, np.int32), np.empty(feature_count(k), np.int32)
    number_features(k, features, kmers)
    return Vocabulary(k, features, kmers)


def packed_features(codes: Codes, model: Model) -> Iterator[tuple[int, bytes]]:
    """Each part that has features, and its data."""
    if isinstance(model, GenomeModel):
        hashes = np.empty(codes.size, np.int64)
        hashes = hashes[: reference_keys(codes, hashes)]
        if (witnesses := hashes[hashes < WITNESS_LIMIT]).size:
            yield WITNESS_PART, _pack(_first_occurrences(witnesses))
        hashes.sort()
        part_starts = np.arange(1, 1 << PART_BITS) << HASH_BITS - PART_BITS
        for part, keys in enumerate(np.split(hashes, np.searchsorted(hashes, part_starts))):
            if keys.size:
                gaps = np.diff(keys)
                yield part, _pack(np.concatenate([keys[:1], gaps[gaps > 0]]))
    else:
        features, counts = vocabulary(model.k).occurring(codes)
        if features.size:
            yield 0, _pack(np.concatenate([np.diff(features, prepend=0), counts]))


def unpack_witnesses(data: bytes) -> Numbers:
    return _unpack(data)


def unpack_keys(data: bytes) -> Numbers:
    return np.cumsum(_unpack(data))


def unpack_counts(data: bytes) -> tuple[Numbers, Numbers]:
    gaps, counts = _unpack(data).reshape(2, -1)
    return np.cumsum(gaps), counts


def _pack(numbers: Numbers) -> bytes:
    data = np.empty(numbers.size * MAX_BYTES, np.uint8)
    return data[: write_varints(numbers, data)].tobytes()


def _unpack(data: bytes) -> Numbers:
    numbers = np.empty(len(data), np.int64)
    return numbers[: read_varints(np.frombuffer(data, np.uint8), numbers)]


def _first_occurrences(witnesses: Numbers) -> Numbers:
    """Each one once, in order. A place fits in the bits below a hash, which spares an argsort."""
    place_bits = witnesses.size.bit_length()
    ordered = np.sort(witnesses << place_bits | np.arange(witnesses.size))
    firsts = ordered[np.diff(ordered >> place_bits, prepend=-1) > 0]
    return witnesses[np.sort(firsts & (1 << place_bits) - 1)]
