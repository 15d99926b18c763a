"""What the search for one motif is given, and what it concludes."""

from dataclasses import dataclass
from functools import cached_property

from seqbits.parameters.discovery import DiscoverParameters, SignificanceTest
from seqbits_motif.discovery.crew import Crew
from seqbits_motif.discovery.layout import Counts, Layout
from seqbits_motif.discovery.randomness import Randomness
from seqbits_motif.discovery.sequence_set import SequenceSet


@dataclass(frozen=True)
class Search:
    sequences: SequenceSet
    """In random order, as is the control."""
    control: SequenceSet | None
    parameters: DiscoverParameters
    layout: Layout
    randomness: Randomness
    crew: Crew

    @cached_property
    def contrast_layout(self) -> Layout:
        """Beside a control, no site may score better for lying in one set than in the other."""
        if self.control is None:
            return self.layout
        return Layout.plain(self.sequences, self.layout.strands)


@dataclass(frozen=True, eq=False)
class Verdict:
    """The best motif that a search found, significant or not."""

    counts: Counts
    layout: Layout
    threshold: float
    """The margin, in that layout, that makes a window a site."""
    log_pvalue: float
    test: SignificanceTest
