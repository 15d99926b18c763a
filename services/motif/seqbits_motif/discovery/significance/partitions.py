"""The training and testing parts of a large set, and how enriched a motif is in each."""

from dataclasses import dataclass

import numpy as np

from seqbits_motif.discovery.sampler.chains import Chain
from seqbits_motif.discovery.sampler.positions import Preference
from seqbits_motif.discovery.sampler.search import MotifSearch
from seqbits_motif.discovery.sampler.seeds import Expected, expected_words
from seqbits_motif.discovery.sampler.windows import Counts, Margins
from seqbits_motif.discovery.sequences.sequence_set import SequenceSet
from seqbits_motif.discovery.significance.contrast import Contrast, Values
from seqbits_motif.discovery.significance.shuffles import ShuffledSet, copies_for

HELD_OUT = 0.3
THRESHOLDS: Values = np.arange(-4.0, 16.0, 0.25)
"""The margins that are tried as the threshold for a site."""

_TRAINING_SHUFFLES, _TESTING_SHUFFLES = (700_000, 4), (1_000_000, 12)
"""How many shuffled bases to aim for, and the most copies to make."""
_SMOOTHING = np.array([1, 3, 4, 3, 1]) / 12


@dataclass(frozen=True, eq=False)
class CandidateMotif:
    chain: Chain
    counts: Counts
    threshold: float
    z_score: float


def part_of(sequences: SequenceSet, *, testing: bool) -> SequenceSet:
    """The sequences are in random order, so the first of them are held out."""
    held = int(np.ceil(HELD_OUT * len(sequences)))
    return sequences.part(0, held) if testing else sequences.part(held, len(sequences))


def best_threshold(contrast: Contrast, most_share: float = 1.0) -> tuple[float, float]:
    """Of a contrast at `THRESHOLDS`: the one that separates best, and its z-score.

    The z-scores are smoothed, as their sharpest peak is mostly luck that a test will not repeat.
    """
    z_scores = np.convolve(contrast.z_scores(), _SMOOTHING, "same")
    z_scores[contrast.input.share > most_share] = -np.inf
    return float(THRESHOLDS[z_scores.argmax()]), float(z_scores.max())


class Partition:
    """The training or the testing part of the sequences, and of the control."""

    def __init__(self, search: MotifSearch, *, testing: bool) -> None:
        def with_shuffles(sequences: SequenceSet, name: str, *, needs_them: bool) -> ShuffledSet:
            part = part_of(sequences, testing=testing)
            copies = copies_for(part, *(_TESTING_SHUFFLES if testing else _TRAINING_SHUFFLES))
            return ShuffledSet.of(part, copies * needs_them, search, f"{name} {testing}")

        self.input = with_shuffles(search.sequences, "input", needs_them=True)
        self.control = None
        if search.control is not None:
            unmatched = not search.is_control_matched
            self.control = with_shuffles(search.control, "control", needs_them=unmatched)

    def contrast(
        self,
        counts: Counts,
        preference: Preference | None,
        thresholds: Values,
        margins: Margins | None = None,
    ) -> Contrast:
        """`margins` replaces the input's own."""
        control = self.control.tally(counts, thresholds, preference) if self.control else None
        return Contrast(self.input.tally(counts, thresholds, preference, margins), control)

    def judged(
        self, chain: Chain, counts: Counts, margins: Margins | None = None, most_share: float = 1.0
    ) -> CandidateMotif:
        contrast = self.contrast(counts, chain.preference, THRESHOLDS, margins)
        return CandidateMotif(chain, counts, *best_threshold(contrast, most_share))

    def expected_words(self) -> Expected:
        """The greater of each word's rates in the shuffles and in the control."""
        sequences = self.input.sequences
        expected = expected_words(sequences, self.input.shuffles)
        if self.control:
            expected = np.maximum(expected, expected_words(sequences, [self.control.sequences]))
        return expected
