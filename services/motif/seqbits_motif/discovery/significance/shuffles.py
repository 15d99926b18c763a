"""A set of sequences beside shuffled copies of itself, ready to be scored by many matrices."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seqbits_motif.discovery.sampler.positions import Preference
from seqbits_motif.discovery.sampler.search import MotifSearch
from seqbits_motif.discovery.sampler.windows import Counts, Margins, best_windows
from seqbits_motif.discovery.sequences.sequence_set import SequenceSet
from seqbits_motif.discovery.significance.contrast import SiteTally, Values, length_quantiles
from seqbits_motif.kernels.discovery.strands import Strands


def copies_for(sequences: SequenceSet, bases: int, most: int) -> int:
    """How many shuffled copies make about `bases` bases. More copies give a steadier null."""
    return int(np.clip(bases // max(1, sequences.codes.size), 1, most))


@dataclass(frozen=True, eq=False)
class ShuffledSet:
    sequences: SequenceSet
    strands: Strands
    shuffles: tuple[SequenceSet, ...]
    shuffled_strands: tuple[Strands, ...]

    @classmethod
    def of(
        cls, sequences: SequenceSet, copies: int, search: MotifSearch, purpose: str
    ) -> "ShuffledSet":
        def prepare(copy: int) -> tuple[SequenceSet, Strands]:
            randomness = search.randomness.of(purpose, copy)
            version = search.shuffled(sequences, randomness) if copy else sequences
            return version, search.contrast_model.lay_out(version)

        versions, strands = zip(*search.work.map(prepare, range(copies + 1)), strict=True)
        return cls(sequences, strands[0], versions[1:], strands[1:])

    def tally(
        self,
        counts: Counts,
        thresholds: Values,
        preference: Preference | None = None,
        margins: Margins | None = None,
    ) -> SiteTally:
        """Pass leave-one-out `margins` if the matrix was built from these sequences."""
        if margins is None:
            margins = best_windows(self.strands, counts, preference).margins
        by_chance = [
            best_windows(strands, counts, preference).margins for strands in self.shuffled_strands
        ]
        return self.tally_of(margins, by_chance, thresholds)

    def tally_of(self, margins: Margins, by_chance: list[Margins], thresholds: Values) -> SiteTally:
        """From the margins of the sequences, and those of each shuffled copy."""
        return SiteTally(
            hits=_reaching(margins, thresholds),
            shuffled_hits=_reaching(np.concatenate([np.empty(0), *by_chance]), thresholds),
            sequences=len(self.sequences),
            copies=len(self.shuffles),
            lengths=length_quantiles(self.sequences),
        )


def _reaching(margins: Margins, thresholds: Values) -> NDArray[np.int64]:
    return margins.size - np.sort(margins).searchsorted(thresholds).astype(np.int64)
