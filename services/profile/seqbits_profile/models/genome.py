"""The sequence of one request, and what is counted as it arrives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.parameters.profile import MAX_BASES, MAX_RECORDS
from seqbits.sequences.chunks import Records
from seqbits_common.codes import codes_of
from seqbits_common.jit.encoding import UNKNOWN, Codes
from seqbits_profile.kernels.smoothing import Positions
from seqbits_profile.kernels.totals import count_triples

_PSEUDOCOUNT = 100  # Added to each triple's count, so a short input costs about two bits a base.


@dataclass(frozen=True)
class Sizes:
    """What a request says that it will send."""

    records: int
    bases: int
    given_bases: int = 0

    def checked(self, declared_in: str, field: str) -> Self:
        """Refuse sizes that make no sense, or that are past the limits for `field`."""
        for name, size in vars(self).items():
            if size < 0:
                raise InvalidInput("cannot be negative", f"{declared_in}.{name}")
        if self.records > MAX_RECORDS:
            raise LimitExceeded(f"send at most {MAX_RECORDS:,} records", field)
        if self.bases + self.given_bases > MAX_BASES:
            given = ", with the reference" if self.given_bases else ""
            raise LimitExceeded(f"send at most {MAX_BASES:,} bases{given}", field)
        return self


class Outline:
    """A genome's names, lengths and composition, checked against the sizes that were declared."""

    def __init__(self, sizes: Sizes, declared_in: str = "header") -> None:
        self.offsets: Positions = np.empty(sizes.records + 1, np.int64)
        """Record i is the bases from `offsets[i]` to `offsets[i + 1]`."""
        self.offsets[-1] = sizes.bases
        self.names: list[str] = []
        self.name_bytes = 0
        self._sizes, self._declared_in = sizes, declared_in
        self._bases = self._given_bases = 0
        self._triples = np.zeros((UNKNOWN + 1,) * 3, np.int64)
        self._last_two = np.empty(0, np.uint8)

    @property
    def received(self) -> int:
        return self._bases + self._given_bases

    def add(self, chunk: Records) -> Codes:
        """Count the next chunk, and return its codes."""
        start, self._bases = self._bases, self._bases + chunk.size
        first = len(self.names)
        self.names += chunk.names
        self.name_bytes += len("".join(chunk.names).encode())
        self.check_sizes(finished=False)
        self.offsets[first : len(self.names)] = start + chunk.starts
        codes = codes_of(chunk)
        continued = np.concatenate([self._last_two, codes])
        count_triples(continued, self._triples)
        self._last_two = continued[-2:]
        return codes

    def check_sizes(self, *, finished: bool) -> None:
        arrived = Sizes(len(self.names), self._bases, self._given_bases)
        for field, declared in vars(self._sizes).items():
            count = getattr(arrived, field)
            if count > declared or (finished and count < declared):
                sent = f"only {count:,}" if count < declared else "more"
                raise InvalidInput(
                    f"it declares {declared:,}, but {sent} arrived", f"{self._declared_in}.{field}"
                )

    @cached_property
    def entropy(self) -> float:
        """The order-2 entropy of both strands, in bits per base."""
        triples = self._both_strands()
        seen = triples > 0
        contexts = np.broadcast_to(triples.sum(axis=2, keepdims=True), triples.shape)
        bits = triples[seen] * np.log2(contexts[seen] / triples[seen])
        # Rounded, so that the last digits of a platform's logarithm cannot move a region.
        return round(float(bits.sum() / max(triples.sum(), 1)), 4)

    @property
    def base_costs(self) -> NDArray[np.float64]:
        """The bits of each base after each two others, indexed by the three in their order."""
        triples = self._both_strands() + _PSEUDOCOUNT
        bits: NDArray[np.float64] = np.log2(triples.sum(axis=2, keepdims=True) / triples)
        return bits

    def _both_strands(self) -> NDArray[np.int64]:
        forward = self._triples[:UNKNOWN, :UNKNOWN, :UNKNOWN]
        return forward + np.flip(forward).T


class CodedGenome(Outline):
    """An outline with the codes themselves, and those of a reference that models learn first."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.codes: Codes = np.empty(sizes.bases, np.uint8)
        self.given: Codes = np.empty(sizes.given_bases, np.uint8)

    def add(self, chunk: Records) -> Codes:
        codes = super().add(chunk)
        self.codes[self._bases - codes.size : self._bases] = codes
        return codes

    def add_given(self, chunk: Records) -> None:
        start, self._given_bases = self._given_bases, self._given_bases + chunk.size
        self.check_sizes(finished=False)
        self.given[start : self._given_bases] = codes_of(chunk)
