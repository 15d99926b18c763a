"""The sequences that a test may count: in random order, and with nothing in them twice.

Duplicate and overlapping peaks, members of a repeat family and tandem repeats all share words
that their shuffles lack, and would pass any test as motifs.
"""

from dataclasses import dataclass

import numpy as np

from seqbits.errors import InvalidInput
from seqbits.parameters.discovery import SequenceSetParameters
from seqbits_motif.discovery.crew import Crew
from seqbits_motif.discovery.kernels.repeats import mask_copies, mask_tandem_repeats
from seqbits_motif.discovery.randomness import Randomness
from seqbits_motif.discovery.sequence_set import SequenceSet

LEAST_SAMPLED = 250
"""However long the sequences are, a sample has so many of them."""

_SLICE_BASES = 500_000
_BEYOND_A_MOTIF = 10
_LEAST_COPY_SCORE = 40
_MAX_TABLE_BITS = 25


@dataclass(frozen=True)
class Usage:
    """What became of a set of sequences."""

    sequences: int
    bases: int
    tested_sequences: int
    tested_bases: int
    repeat_bases: int
    sampled: bool


@dataclass(frozen=True)
class Evidence:
    sequences: SequenceSet
    usage: Usage


@dataclass(frozen=True)
class Sifter:
    parameters: SequenceSetParameters
    min_width: int
    max_width: int
    most_bases: int
    """A larger set is sampled."""
    crew: Crew

    def input(self, sequences: SequenceSet) -> Evidence:
        return self._sifted(sequences, sequences, "input")

    def control(self, control: SequenceSet, model: SequenceSet) -> Evidence:
        """Long sequences are cut to the model's size, so that a whole genome can serve."""
        evidence = self._sifted(control, control.cut_like(model) if model else control, "control")
        if len(evidence.sequences) < 2:
            raise InvalidInput(
                f"needs at least 2 sequences with {self.min_width} or more of A, C, G and T "
                "outside repeats; without a control, shuffles of the input are used",
                "control",
            )
        return evidence

    def _sifted(self, given: SequenceSet, pieces: SequenceSet, name: str) -> Evidence:
        randomness = Randomness(str(self.parameters.seed)).of("order", name)
        usable = pieces.with_at_least(self.min_width)
        sample = usable.sample(self.most_bases, LEAST_SAMPLED, randomness)
        masked = sample if self.parameters.keep_repeats else self._without_repeats(sample)
        tested = masked.with_at_least(self.min_width)
        usage = Usage(
            sequences=len(given),
            bases=given.codes.size,
            tested_sequences=len(tested),
            tested_bases=int(tested.known.sum()),
            repeat_bases=int(sample.known.sum() - masked.known.sum()),
            sampled=len(sample) < len(usable),
        )
        return Evidence(tested, usage)

    def _without_repeats(self, sequences: SequenceSet) -> SequenceSet:
        """Mask tandem repeats, and all but the first copy of anything longer than a motif."""
        codes, offsets = sequences.codes, sequences.offsets
        bits = codes.size.bit_length()
        # Words are just long enough that few recur by chance, to catch diverged copies.
        word_length = int(np.clip(bits // 2 + 2, 8, 15))
        min_score = max(_LEAST_COPY_SCORE, self.max_width + _BEYOND_A_MOTIF)
        seen = np.full(1 << min(bits, _MAX_TABLE_BITS), -1, np.int64)
        masked = codes.copy()
        for first, last in sequences.ranges(_SLICE_BASES):
            self.crew.check()
            self.crew.report("Masking repeats", first, len(sequences))
            mask_copies(codes, offsets, (first, last), word_length, min_score, seen, masked)
            mask_tandem_repeats(codes, offsets[first : last + 1], masked)
        return SequenceSet(masked, offsets)
