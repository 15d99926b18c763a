"""What discovery and enrichment give back."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from seqbits.motifs import Motif
from seqbits.parameters.discovery import (
    DiscoverParameters,
    EnrichParameters,
    LocateParameters,
    SignificanceTest,
)
from seqbits.results.boxes import Boxes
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
    shuffled_word_length: int
    """The shuffles kept each sequence's counts of words of this length."""
    control_matched: bool
    """Whether the control has the input's lengths and GC content."""
    control_drawn: bool
    """Whether the control was drawn from the genome."""


@dataclass(frozen=True, eq=False)
class DiscoveredMotif:
    motif: Motif
    """The counts of exactly these sites. Its id is its consensus."""
    log10_pvalue: float
    test: SignificanceTest
    sites: Hits
    """Their `motifs` column numbers `matrices`. With a genome, positions are in the genome."""
    positional: bool
    """Whether the sites gather at one position of the sequences, which counted as evidence."""
    usual_starts: tuple[int, int]
    """Half of the sites start between these distances from their sequence's centre."""
    boxes: Boxes | None
    """The parts of a gapped motif, which `motif` joins at their commonest spacer."""

    @property
    def matrices(self) -> list[Motif]:
        """The motif itself, or the boxes joined at each length of spacer."""
        if not self.boxes:
            return [self.motif]
        joined = [self.boxes.joined(spacer) for spacer in self.boxes.spacers]
        # Two motifs may have the same boxes, and then the later one's id has a number.
        number = self.motif.id.removeprefix(self.boxes.joined(self.boxes.commonest_spacer).id)
        return [replace(self.motif, id=m.id + number, counts=m.counts) for m in joined]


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
    chromosomes: list[str]
    """For each record, the sequence that its sites' positions refer to."""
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


@dataclass(frozen=True, eq=False)
class CentralMotif:
    """Each sequence that has a site counts with its best one."""

    motif: Motif
    sites: int
    region_width: int
    """Of the central region that is most enriched."""
    central_sites: int
    expected_sites: float
    log10_pvalue: float
    log10_qvalue: float
    profile: NDArray[np.int64] | None
    """For a significant motif: the sites at each distance from the centre, from -250 on."""


@dataclass(frozen=True)
class Spacing:
    primary: Motif
    second: Motif
    downstream: bool
    """Whether the second site lies after the primary one, as read on that one's strand."""
    opposite: bool
    """Whether it is on the other strand."""
    gap: int
    sites: int
    expected_sites: float
    log10_pvalue: float
    log10_evalue: float


@dataclass(frozen=True, eq=False)
class LocateResult:
    central: list[CentralMotif]
    """Every motif, best first."""
    spacings: list[Spacing]
    """The significant ones: by primary motif, and then best first."""
    usage: SequenceUsage
    parameters: LocateParameters
