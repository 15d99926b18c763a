"""What discovery and enrichment give back."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seqbits.motifs import Motif
from seqbits.parameters.discovery import DiscoverParameters, EnrichParameters, SignificanceTest
from seqbits.results.hits import Hits


@dataclass(frozen=True)
class SequenceUsage:
    """How much of a set of sequences was tested."""

    sequences: int
    bases: int
    tested_sequences: int
    """After cutting a control's long records, sampling, and dropping what is short or masked."""
    tested_bases: int
    repeat_bases: int
    """Masked as copies or as tandem repeats."""
    sampled: bool
    """Whether the set was so large that discovery searched a sample of it."""


@dataclass(frozen=True, eq=False)
class SetSummary:
    input: SequenceUsage
    control: SequenceUsage | None
    background: NDArray[np.float64]
    """The frequencies of A, C, G and T that sites are scored against."""


@dataclass(frozen=True, eq=False)
class DiscoveredMotif:
    motif: Motif
    """The counts of exactly these sites. Its id is its consensus."""
    log10_pvalue: float
    test: SignificanceTest
    sites: Hits
    """At most one in each record. Their `motifs` column is all 0."""


@dataclass(frozen=True)
class RejectedMotif:
    consensus: str
    pvalue: float
    test: SignificanceTest
    """The test that it failed."""


@dataclass(frozen=True, eq=False)
class DiscoverResult:
    motifs: list[DiscoveredMotif]
    """The significant ones, best first."""
    rejected: RejectedMotif | None
    """The strongest motif that failed its test, if any did."""
    record_names: list[str]
    sets: SetSummary
    parameters: DiscoverParameters


@dataclass(frozen=True, eq=False)
class EnrichResult:
    """Each array has an entry for each of `motifs`, which are best first."""

    motifs: list[Motif]
    scores: NDArray[np.float64]
    """The score threshold for a site, in bits."""
    hits: NDArray[np.int64]
    """The tested input sequences that have a site."""
    shuffled_hits: NDArray[np.float64]
    """The mean of that count over shuffles."""
    control_hits: NDArray[np.int64]
    expected_hits: NDArray[np.float64]
    """The greater of `shuffled_hits` and `control_hits` scaled to the input."""
    ratios: NDArray[np.float64]
    log10_pvalues: NDArray[np.float64]
    log10_qvalues: NDArray[np.float64]
    sets: SetSummary
    parameters: EnrichParameters
