"""The sites that variants make or break."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqbits.motifs import Motif
from seqbits.parameters.motif import VariantParameters

PACKED_SITE_COLUMNS = {"offsets": "<i4", "reverse": "?", "scores": "<i4", "pvalues": "<f8"}
"""The type of each column of an `AlleleSites` message."""


@dataclass(frozen=True, eq=False)
class Variants:
    """An entry for each alternate allele of a VCF file, in the file's order."""

    chromosomes: list[str] = field(repr=False)
    positions: NDArray[np.int64]
    """Of the reference allele's first base, from 1."""
    ids: list[str] = field(repr=False)
    references: list[str] = field(repr=False)
    alternates: list[str] = field(repr=False)
    lines: NDArray[np.int64]
    skipped: int
    """The alleles that were left out, being symbolic, ambiguous or too long."""

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True, eq=False)
class AlleleSites:
    """An allele's best window among those that overlap the variant."""

    offsets: NDArray[np.integer]
    """Its leftmost base on the forward strand, counted from the allele's first."""
    reverse: NDArray[np.bool_]
    scores: NDArray[np.float64]
    """In bits."""
    pvalues: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class VariantEffects:
    """The arrays have a row for each variant and motif where just one allele has a site."""

    variants: Variants
    motifs: list[Motif] = field(repr=False)
    variant_numbers: NDArray[np.integer]
    motif_numbers: NDArray[np.integer]
    reference: AlleleSites
    alternate: AlleleSites
    background: NDArray[np.float64]
    parameters: VariantParameters

    @staticmethod
    def join(batches: Sequence["VariantEffects"]) -> "VariantEffects":
        firsts = accumulate((len(batch.variants) for batch in batches), initial=0)
        numbers = [b.variant_numbers + first for b, first in zip(batches, firsts, strict=False)]
        return replace(
            batches[0],
            variants=Variants(*_joined_fields([batch.variants for batch in batches])),
            variant_numbers=np.concatenate(numbers),
            motif_numbers=np.concatenate([batch.motif_numbers for batch in batches]),
            reference=AlleleSites(*_joined_fields([batch.reference for batch in batches])),
            alternate=AlleleSites(*_joined_fields([batch.alternate for batch in batches])),
        )

    @property
    def gained(self) -> NDArray[np.bool_]:
        """Whether the variant makes the site. Otherwise it breaks it."""
        return self.alternate.scores > self.reference.scores


def _joined_fields(parts: Sequence[Variants | AlleleSites]) -> list[Any]:
    """Columns are laid end to end, and counts added up."""
    joins: dict[type, Any] = {np.ndarray: np.concatenate, list: lambda c: [*chain(*c)], int: sum}
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return [joins[type(column[0])](column) for column in columns]
