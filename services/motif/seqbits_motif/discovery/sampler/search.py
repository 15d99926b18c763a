"""What the search for one motif is given, and what it concludes."""

from dataclasses import dataclass
from functools import cached_property

from seqbits.parameters.discovery import DiscoverParameters, SignificanceTest
from seqbits_motif.discovery.sampler.windows import Counts
from seqbits_motif.discovery.sequences.background_model import BackgroundModel
from seqbits_motif.discovery.sequences.executor import Executor
from seqbits_motif.discovery.sequences.randomness import Randomness
from seqbits_motif.discovery.sequences.sequence_set import SequenceSet


@dataclass(frozen=True)
class Search:
    sequences: SequenceSet
    """In random order, as is the control."""
    control: SequenceSet | None
    parameters: DiscoverParameters
    model: BackgroundModel
    randomness: Randomness
    executor: Executor

    @cached_property
    def contrast_model(self) -> BackgroundModel:
        """With a control, both sets share one background, so a site scores the same in each."""
        if self.control is None:
            return self.model
        return BackgroundModel.plain(self.sequences, self.model.strands)


@dataclass(frozen=True, eq=False)
class SearchResult:
    """The best motif that a search found, significant or not."""

    counts: Counts
    model: BackgroundModel
    threshold: float
    """The margin, under that model, that makes a window a site."""
    log_pvalue: float
    test: SignificanceTest
