"""A test of a small set by its most enriched word, with Bonferroni's correction for all words.

A short motif with a long gap, such as Gal4's CGG-N11-CCG, gives a matrix little evidence, as each
column has a cost. But its exact word is common in the sequences, and rare in the shuffles.
"""

import math
from typing import NamedTuple

import numpy as np

from seqbits_motif.discovery.sampler.search import MotifSearch
from seqbits_motif.discovery.sampler.seeds import Seed, enriched_seeds, expected_words
from seqbits_motif.discovery.sampler.windows import Counts
from seqbits_motif.discovery.sequences.sequence_set import SequenceSet
from seqbits_motif.discovery.significance.contrast import Contrast, SiteTally, length_quantiles
from seqbits_motif.discovery.significance.shuffles import copies_for
from seqbits_motif.kernels.discovery.words import WORDS

_SEEDS = 9
_MOST_COPIES = 3
"""That count in one sequence. Sites often come several together, but so do a repeat's words."""
_SHUFFLES = 400_000, 200
"""How many shuffled bases to aim for, and the most copies to make."""


class EnrichedWord(NamedTuple):
    seed: Seed
    log_pvalue: float

    def is_in(self, counts: Counts, strands: int) -> bool:
        """Whether a matrix's likeliest bases spell the word."""
        likeliest = SequenceSet(counts.argmax(axis=1).astype(np.uint8), np.array([0, len(counts)]))
        return bool(self.seed.copies_in(likeliest, strands)[0])


def most_enriched_word(search: MotifSearch) -> EnrichedWord | None:
    strands = search.parameters.strand_count

    def shuffles_of(sequences: SequenceSet, copies: int, name: str) -> SequenceSet:
        repeated = sequences.take(np.tile(np.arange(len(sequences)), copies))
        return search.shuffled(repeated, search.randomness.of("word test", name))

    def tally(sequences: SequenceSet, shuffles: SequenceSet) -> SiteTally:
        hits, shuffled_hits = (
            np.array([seed.copies_in(each, strands).clip(0, _MOST_COPIES).sum() for seed in seeds])
            for each in (sequences, shuffles)
        )
        copies = len(shuffles) // len(sequences)
        places, lengths = _MOST_COPIES * len(sequences), length_quantiles(sequences) / _MOST_COPIES
        return SiteTally(hits, shuffled_hits, places, copies, lengths)

    sequences, control = search.sequences, None
    shuffles = shuffles_of(sequences, copies_for(sequences, *_SHUFFLES), "input")
    expected = expected_words(sequences, [shuffles])
    if search.control is not None:
        expected = np.maximum(expected, expected_words(sequences, [search.control]))
    if not (seeds := enriched_seeds(sequences, expected, search.parameters, _SEEDS)):
        return None
    if search.control is not None:
        copies = 0 if search.is_control_matched else copies_for(search.control, *_SHUFFLES)
        control = tally(search.control, shuffles_of(search.control, copies, "control"))
    log_pvalues = Contrast(tally(sequences, shuffles), control).log_pvalues()
    return EnrichedWord(
        seeds[log_pvalues.argmin()], float(log_pvalues.min()) + math.log(WORDS / strands)
    )
