"""What the search for one motif is given, and what it concludes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.motifs import Motif
from seqbits.parameters.discovery import DiscoverParameters, SignificanceTest
from seqbits_common.serving.admission.work import Work
from seqbits_motif.discovery.sampler.positions import Preference
from seqbits_motif.discovery.sampler.windows import Counts
from seqbits_motif.discovery.sequences.background_model import BackgroundModel
from seqbits_motif.discovery.sequences.randomness import Randomness
from seqbits_motif.discovery.sequences.sequence_set import SequenceSet


@dataclass(frozen=True)
class MotifSearch:
    sequences: SequenceSet
    """In random order, as is the control."""
    control: SequenceSet | None
    is_control_matched: bool
    shuffle_order: int
    parameters: DiscoverParameters
    model: BackgroundModel
    randomness: Randomness
    work: Work

    def shuffled(self, sequences: SequenceSet, randomness: Randomness) -> SequenceSet:
        return sequences.shuffled(randomness, self.shuffle_order)

    @cached_property
    def contrast_model(self) -> BackgroundModel:
        """With a control, both sets share one background, so a site scores the same in each."""
        if self.control is None:
            return self.model
        return BackgroundModel.plain(self.sequences, self.model.strands)


class SecondBox(NamedTuple):
    counts: Counts
    spacers: range
    spacer_sites: NDArray[np.float64]
    """How many sites have each length of spacer."""


@dataclass(frozen=True, eq=False)
class SearchResult:
    """The best motif that a search found, significant or not."""

    counts: Counts
    model: BackgroundModel
    threshold: float
    """The margin, under that model, that makes a window a site."""
    log_pvalue: float
    test: SignificanceTest
    preference: Preference | None = None
    second: SecondBox | None = None
    """For a gapped motif. `counts` is then its first box, and `preference` is its second's."""

    @property
    def consensus(self) -> str:
        boxes = [self.counts, self.second.counts] if self.second else [self.counts]
        return "-".join(Motif("box", counts).consensus for counts in boxes)
