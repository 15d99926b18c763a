"""A search of a small set that takes milliseconds, so that it can be repeated on many shuffles."""

from operator import attrgetter

import numpy as np

from seqbits_motif.discovery.sampler.chains import Chain, Sampler
from seqbits_motif.discovery.sampler.search import MotifSearch
from seqbits_motif.discovery.sampler.seeds import enriched_seeds, expected_words
from seqbits_motif.discovery.sequences.randomness import Randomness
from seqbits_motif.discovery.sequences.sequence_set import SequenceSet
from seqbits_motif.discovery.significance.shuffles import copies_for

_WORD_SHUFFLES = 400_000, 32
"""How many shuffled bases to aim for, and the most copies to make."""
_CHAIN_BASES = 60_000
"""The number of chains is this over the set's bases, kept within `_CHAINS`."""
_CHAINS = 6, 24
_START_WIDTHS = (14, 20, 8)
_WARMING_ROUNDS = 6
_FIRST_ROUNDS = 2
_FINAL_ROUNDS = 6
_CHAINS_PER_FINALIST = 4

by_evidence = attrgetter("log_evidence")


class BriefSearch:
    """It treats a set and the set's shuffles exactly alike, which is what makes the test valid."""

    def __init__(self, search: MotifSearch) -> None:
        self._parameters, self._work = search.parameters, search.work
        sequences = search.sequences
        copies = range(copies_for(sequences, *_WORD_SHUFFLES))
        shuffles = [search.shuffled(sequences, search.randomness.of("words", n)) for n in copies]
        self._expected = expected_words(sequences, [SequenceSet.joined(shuffles)])
        self._chains = int(np.clip(_CHAIN_BASES // sequences.codes.size, *_CHAINS))

    def run(
        self, sequences: SequenceSet, sampler: Sampler, randomness: Randomness, depth: int = 0
    ) -> Chain:
        """The best chain. Each further `depth` has other random starts, and the next best seeds."""
        streams = [randomness.of(depth, number) for number in range(self._chains)]
        if self._parameters.sampler == "textbook":
            return max(map(sampler.textbook, streams), key=by_evidence)
        half = self._chains // 2
        seeds = enriched_seeds(sequences, self._expected, self._parameters, half * (depth + 1))
        starts = list(map(sampler.seeded, seeds[half * depth :], streams))
        starts += [
            self._random_start(sampler, streams[n], n) for n in range(len(starts), len(streams))
        ]
        chains = [self._continued(sampler, start, _FIRST_ROUNDS) for start in starts]
        chains.sort(key=by_evidence, reverse=True)
        finalists = chains[: -(-len(chains) // _CHAINS_PER_FINALIST)]
        chains += [self._continued(sampler, chain, _FINAL_ROUNDS) for chain in finalists]
        return max(chains, key=by_evidence)

    def _random_start(self, sampler: Sampler, randomness: Randomness, number: int) -> Chain:
        self._work.check()
        width = _START_WIDTHS[number % len(_START_WIDTHS)]
        width = min(max(width, self._parameters.min_width), self._parameters.max_width)
        return sampler.warmed(sampler.scattered(width, randomness), _WARMING_ROUNDS)

    def _continued(self, sampler: Sampler, chain: Chain, rounds: int) -> Chain:
        self._work.check()
        chain = sampler.advanced(sampler.centred_if_better(chain), rounds)
        return sampler.settled(sampler.centred_if_better(chain))
