"""What the motif calls return."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from seqbits.motifs import Motif
from seqbits.parameters.motif import BuildParameters, ScanParameters
from seqbits.results.hit_spool import HitSpool
from seqbits.results.hits import Hits
from seqbits.results.regions import RegionReading


@dataclass(frozen=True, eq=False)
class BuiltMotif:
    motif: Motif
    frequencies: NDArray[np.float64]
    """[width, 4], with the pseudocount added."""
    scores: NDArray[np.float64]
    """[width, 4]: log2(frequency / background)."""
    information: NDArray[np.float64]
    """[width], in bits."""
    background: NDArray[np.float64]
    parameters: BuildParameters


@dataclass(frozen=True, eq=False)
class Logo:
    motif_id: str
    heights: NDArray[np.float64]
    """[width, 4], in bits."""
    svg: str = field(repr=False)
    png: bytes = field(repr=False)
    """Empty if it was not asked for."""

    def _repr_svg_(self) -> str:
        """Notebooks show the picture."""
        return self.svg


@dataclass(frozen=True, eq=False)
class MotifTotals:
    """Each array has one entry for each motif."""

    windows: NDArray[np.int64]
    """The windows tested, on all strands."""
    hits: NDArray[np.int64]
    expected_hits: NDArray[np.float64]
    """The hits expected by chance in that many windows."""
    significant_hits: NDArray[np.int64]
    """The hits with q < 0.05."""
    best_pvalues: NDArray[np.float64]
    """The p-value of a perfect match. Above the threshold, the motif can have no hit."""
    redundant: NDArray[np.bool_]
    """Whether the ranks leave the motif out, because it resembles a more informative one."""


@dataclass(frozen=True, eq=False)
class RecordRanks:
    """Each array has one entry for each record, in input order."""

    log10_pvalues: NDArray[np.float64]
    """Of the combined p-value of each motif's best site."""
    best_motifs: NDArray[np.int64]
    """The motif whose best site is the most significant; -1 if no motif fits."""


@dataclass(frozen=True)
class Cluster:
    """A stretch that is dense in sites."""

    record: int
    start: int
    end: int
    sites: int
    """How many it has that do not overlap."""
    score: float
    pvalue: float
    qvalue: float


@dataclass(frozen=True, eq=False)
class ScanResult:
    """The hits stay in a temporary file for as long as this object lives."""

    motifs: list[Motif] = field(repr=False)
    record_names: list[str] = field(repr=False)
    chromosomes: list[str] = field(repr=False)
    """For each record, the sequence that its hits' positions refer to."""
    unplaced_records: int
    """With `genome_coordinates`, the records whose header names no region."""
    record_lengths: NDArray[np.int64]
    readings: Sequence[RegionReading]
    """With a genome, how the files of regions were read."""
    background: NDArray[np.float64]
    parameters: ScanParameters
    totals: MotifTotals
    ranks: RecordRanks | None
    clusters: list[Cluster] | None
    """Best first, up to a q-value of 0.5."""
    _spool: HitSpool = field(repr=False)
    _place: Callable[[Hits], Hits] = field(repr=False)

    def batches(self) -> Iterator[Hits]:
        """The hits in order of record, start, motif and strand, some thousands at a time."""
        return map(self._place, self._spool.batches())

    def hits(self) -> Hits:
        """All the hits at once, in memory."""
        columns = zip(*(vars(hits).values() for hits in self.batches()), strict=True)
        return Hits(*map(np.concatenate, columns))


@dataclass(frozen=True)
class Match:
    query: Motif
    target: Motif
    offset: int
    """The column of the target, as oriented, under the query's first column. From 0."""
    reverse: bool
    """Whether it is the target's reverse complement that matches."""
    overlap: int
    pvalue: float
    qvalue: float
