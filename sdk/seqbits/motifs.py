"""A DNA motif: how often each base was seen in each column of its sites."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.v1 import motif_pb2

BASES = "ACGT"
STEPS_PER_BIT = 100
"""Scores are rounded to hundredths of a bit, and held as integers."""

MAX_WIDTH = 300
MAX_COMPARED_WIDTH = 100
MAX_MOTIFS = 20_000
MAX_COLUMNS = 500_000
"""The most columns in all the motifs of one set together."""

_MAX_COUNT = 1e12
_MAX_LABEL = 500
_BATCH_BYTES = 256 * 1024
_IUPAC = "NACMGRSVTWYHKDBN"  # indexed by a bit for each of A, C, G, T
_WORD = re.compile(r"[^\s\x00-\x1f\x7f]+")
_CONTROL = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]")


@dataclass(frozen=True, eq=False)
class Motif:
    """A matrix of counts.

    >>> motif = Motif("E-box", np.array([[0, 9, 0, 0], [9, 0, 0, 0], [0, 5, 0, 4]]))
    >>> motif.consensus, motif.reverse_complement().consensus
    ('CAY', 'RTG')
    """

    id: str
    """One word, which no other motif of the same set has."""
    counts: NDArray[np.float64]
    """[width, 4], in the order A, C, G, T. Counts may be fractions; columns' totals may differ."""
    name: str = ""
    gaps: NDArray[np.float64] | None = None
    """[width]: the sites that have a gap or an ambiguous letter in each column."""
    log10_evalue: float | None = None
    """The E-value that was reported when the motif was discovered."""

    def __post_init__(self) -> None:
        if not _WORD.fullmatch(self.id) or len(self.id) > _MAX_LABEL:
            raise InvalidInput(
                f"motif id {self.id[:40]!r} must be one word of at most {_MAX_LABEL} characters"
            )
        if _CONTROL.search(self.name) or len(self.name) > _MAX_LABEL:
            raise self._invalid(f"its name must be one line of at most {_MAX_LABEL} characters")
        object.__setattr__(self, "counts", self._checked(self.counts, "counts"))
        if self.counts.ndim != 2 or self.counts.shape[1] != len(BASES) or not self.counts.any():
            raise self._invalid("it needs four counts for each column, and not all zero")
        if self.width > MAX_WIDTH:
            raise LimitExceeded(
                f"motif {self.id} has {self.width:,} columns; the limit is {MAX_WIDTH}"
            )
        if self.gaps is not None:
            object.__setattr__(self, "gaps", self._checked(self.gaps, "gaps"))
            if self.gaps.shape != (self.width,):
                raise self._invalid("it needs one count of gaps for each column")
        if self.log10_evalue is not None and not np.isfinite(self.log10_evalue):
            raise self._invalid("the logarithm of its E-value must be finite")

    def _checked(self, values: NDArray[np.float64], what: str) -> NDArray[np.float64]:
        values = np.ascontiguousarray(values, np.float64)
        if not ((values >= 0) & (values <= _MAX_COUNT)).all():
            raise self._invalid(f"its {what} must be between 0 and {_MAX_COUNT:g}")
        return values

    def _invalid(self, cause: str) -> InvalidInput:
        return InvalidInput(f"motif {self.id}: {cause}")

    @property
    def label(self) -> str:
        """The id and the name, for people to read."""
        return f"{self.id} {self.name}".strip()

    @property
    def width(self) -> int:
        return len(self.counts)

    @property
    def totals(self) -> NDArray[np.float64]:
        """[width]: the bases counted in each column."""
        totals: NDArray[np.float64] = self.counts.sum(axis=1)
        return totals

    @property
    def sites(self) -> float:
        """The number of sites behind the motif: the mean over columns, gaps included."""
        return float(np.mean(self.totals if self.gaps is None else self.totals + self.gaps))

    @property
    def frequencies(self) -> NDArray[np.float64]:
        """[width, 4]: counts over their column's own total. An empty column is uniform."""
        totals = self.totals[:, None]
        return np.divide(self.counts, totals, out=np.full_like(self.counts, 0.25), where=totals > 0)

    @cached_property
    def consensus(self) -> str:
        """In IUPAC letters, by Cavener's rules: the fewest bases that dominate each column."""
        return "".join(map(_consensus_letter, self.counts.tolist()))

    def information(self, *, small_sample_correction: bool = False) -> NDArray[np.float64]:
        """[width]: 2 + Σ f·log2 f bits, lowered by the share of sites that have a gap there."""
        frequencies, totals = self.frequencies, self.totals
        logs = np.log2(frequencies, out=np.zeros_like(frequencies), where=frequencies > 0)
        bits = 2 + (frequencies * logs).sum(axis=1)
        if small_sample_correction:
            # To first order, n random bases seem to carry (4 − 1) / (2 n ln 2) bits.
            bits -= 3 / (2 * np.log(2) * np.maximum(totals, 1))
        if self.gaps is not None:
            bits *= 1 - self.gaps / np.maximum(totals + self.gaps, np.finfo(np.float64).tiny)
        clipped: NDArray[np.float64] = np.maximum(bits, 0.0)
        return clipped

    def reverse_complement(self) -> Self:
        gaps = None if self.gaps is None else self.gaps[::-1]
        return replace(self, counts=self.counts[::-1, ::-1], gaps=gaps)

    def to_message(self) -> motif_pb2.Motif:
        return motif_pb2.Motif(
            id=self.id,
            name=self.name,
            counts=self.counts.ravel().tolist(),
            gaps=None if self.gaps is None else self.gaps.tolist(),
            log10_evalue=self.log10_evalue,
        )

    @classmethod
    def from_message(cls, message: motif_pb2.Motif) -> Self:
        counts = np.array(message.counts, np.float64)
        return cls(
            id=message.id,
            counts=counts if counts.size % len(BASES) else counts.reshape(-1, len(BASES)),
            name=message.name,
            gaps=np.array(message.gaps, np.float64) if message.gaps else None,
            log10_evalue=message.log10_evalue if message.HasField("log10_evalue") else None,
        )


def _consensus_letter(counts: list[float]) -> str:
    order = sorted(range(len(BASES)), key=counts.__getitem__, reverse=True)
    first, second, third, fourth = map(counts.__getitem__, order)
    if first > second + third + fourth and first > 2 * second:
        kept = 1
    elif first + second > 3 * (third + fourth):
        kept = 2
    else:
        kept = 3 if third > 0 and fourth == 0 else 4
    return _IUPAC[sum(1 << base for base in order[:kept])]


def motif_set(motifs: Iterable[Motif]) -> list[Motif]:
    """Collect motifs, refusing a repeated id, and stopping as soon as there are too many."""
    by_id: dict[str, Motif] = {}
    columns = 0
    for motif in motifs:
        if motif.id in by_id:
            raise InvalidInput(f"two motifs have the id {motif.id}; give each its own")
        by_id[motif.id] = motif
        columns += motif.width
        if len(by_id) > MAX_MOTIFS or columns > MAX_COLUMNS:
            raise LimitExceeded(
                f"a set may have at most {MAX_MOTIFS:,} motifs and {MAX_COLUMNS:,} columns in all"
            )
    return list(by_id.values())


def comparable(motifs: list[Motif], field: str) -> list[Motif]:
    """The same motifs, if none is too wide to compare."""
    for motif in motifs:
        if motif.width > MAX_COMPARED_WIDTH:
            raise LimitExceeded(
                f"motif {motif.id} has {motif.width} columns; "
                f"comparison allows {MAX_COMPARED_WIDTH}",
                field,
            )
    return motifs


def composition_of(amounts: Sequence[float] | NDArray[np.float64]) -> motif_pb2.Composition:
    if len(amounts) != len(BASES):
        raise InvalidInput("give one frequency for each of A, C, G and T", "background")
    a, c, g, t = map(float, amounts)
    return motif_pb2.Composition(a=a, c=c, g=g, t=t)


def frequencies_of(composition: motif_pb2.Composition) -> NDArray[np.float64]:
    return np.array([composition.a, composition.c, composition.g, composition.t])


def to_batches(motifs: Sequence[Motif]) -> Iterator[motif_pb2.MotifBatch]:
    """Messages of about 256 KiB; none for no motifs."""
    batch: list[motif_pb2.Motif] = []
    size = 0
    for motif in motifs:
        batch.append(motif.to_message())
        size += batch[-1].ByteSize()
        if size >= _BATCH_BYTES:
            yield motif_pb2.MotifBatch(motifs=batch)
            batch, size = [], 0
    if batch:
        yield motif_pb2.MotifBatch(motifs=batch)


def from_batches(batches: Iterable[motif_pb2.MotifBatch]) -> list[Motif]:
    """The checked set of motifs that the messages hold."""
    return motif_set(Motif.from_message(motif) for batch in batches for motif in batch.motifs)
