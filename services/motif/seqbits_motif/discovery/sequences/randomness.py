"""Independent random streams, each named by the seed and by what it is for."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seqbits_motif.kernels.discovery.random_numbers import Stream


@dataclass(frozen=True)
class Randomness:
    """A stream depends on its name alone, not on which thread asks for it or when.

    >>> chain = Randomness("7").of("chain", 3)
    >>> bool(chain.stream() == chain.stream() != chain.of("start").stream())
    True
    """

    name: str

    def of(self, *purpose: str | int) -> "Randomness":
        return Randomness("/".join([self.name, *map(str, purpose)]))

    def stream(self) -> Stream:
        digest = hashlib.blake2b(self.name.encode(), digest_size=8).digest()
        return np.array([int.from_bytes(digest)], np.uint64)

    def order(self, count: int) -> NDArray[np.int64]:
        """A permutation, from raw bits, which numpy keeps the same in every release."""
        return np.argsort(np.random.PCG64(int(self.stream()[0])).random_raw(count))
