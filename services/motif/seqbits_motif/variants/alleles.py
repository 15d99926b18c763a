"""Both alleles of each variant, each between its flanks."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from seqbits.sequences.spans import Spans
from seqbits_common.jit.encoding import Codes, encode

Indices = NDArray[np.int64]


class Variant(NamedTuple):
    before: str
    reference: str
    alternate: str
    after: str


@dataclass(frozen=True, eq=False)
class Alleles:
    """Each array alternates between reference and alternate alleles, as positions in `codes`."""

    codes: Codes
    """The sequences end to end, with an unknown base before and after each."""
    bounds: Indices
    """[alleles + 1]: where each sequence begins."""
    origins: Indices
    """The first base of the allele as it was given."""
    starts: Indices
    ends: Indices
    """With `starts`, the bases that a window must overlap to differ between the alleles."""

    @classmethod
    def of(cls, variants: Iterable[Variant]) -> Self:
        sequences: list[str] = []
        places = []
        for before, reference, alternate, after in variants:
            both = f"N{before}{reference}{after}", f"N{before}{alternate}{after}"
            origin = 1 + len(before)
            sequences += both
            if len(reference) == len(alternate) == 1:
                places += [(origin, origin, origin + 1)] * 2
            else:
                left, right = _shared_ends(*(sequence.upper() for sequence in both))
                places += [(origin, left, len(sequence) - right) for sequence in both]
        bounds = np.cumsum([0, *map(len, sequences)])
        origins, starts, ends = np.array(places, np.int64).reshape(-1, 3).T + bounds[:-1]
        return cls(encode("".join([*sequences, "N"]).encode()), bounds, origins, starts, ends)

    def near(self, reach: int) -> tuple[Codes, Indices]:
        """Each allele with `reach` bases of each flank: the codes, and where each one begins."""
        firsts = np.maximum(self.starts - reach, self.bounds[:-1])
        lasts = np.minimum(self.ends + reach, self.bounds[1:])
        pieces = Spans(self.codes, firsts, lasts)
        return pieces.joined(), pieces.offsets[:-1]


def _shared_ends(one: str, other: str) -> tuple[int, int]:
    """How many bases at each end the alleles share, however an indel in a repeat is aligned.

    >>> _shared_ends("CCAAAGG", "CCAAGG"), _shared_ends("CCATGG", "CCTAGG")
    ((2, 2), (2, 2))
    """
    shorter = min(len(one), len(other))
    left, right = _shared_start(one, other), _shared_start(one[::-1], other[::-1])
    return max(1, min(left, shorter - right)), min(right, shorter - left)


def _shared_start(one: str, other: str) -> int:
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
