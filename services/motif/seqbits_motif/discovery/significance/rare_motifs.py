"""The search for a motif that only a few sequences in a hundred have.

Real DNA departs from any simple background: it has runs of A, CpG islands and fragments of repeats.
Those explain more bases than a rare motif does, so a free chain drifts from a true seed to them.
Here a chain is held to few sites, and every step is judged against the shuffles and the control.
"""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import TypeVar

import numpy as np

from seqbits_motif.discovery.sampler.chains import Chain, Sampler
from seqbits_motif.discovery.sampler.positions import central_preference
from seqbits_motif.discovery.sampler.search import MotifSearch
from seqbits_motif.discovery.sampler.seeds import Expected, Seed, enriched_seeds
from seqbits_motif.discovery.sampler.windows import best_windows
from seqbits_motif.discovery.significance.partitions import CandidateMotif, Partition
from seqbits_motif.kernels.discovery.gibbs import NO_SITE
from seqbits_motif.kernels.discovery.words import OCTAMERS

_RARE_SHARE = 0.15
"""No threshold is tried that gives more of the sequences a site."""
_SITE_ODDS = 0.04
"""The fixed prior odds that a sequence has a site."""
_WORDS, _ANY_WORDS = 60, 9
_MIN_CENTRE = 30
_SEED_SITES = 20
_SLACK = 1.0
"""Windows this far below the best threshold become sites too, so that a motif can broaden."""
_BEGUN, _FINALISTS = 16, 4
_FINAL_STEPS = 3
_ROUNDS = 2

T = TypeVar("T")

by_z_score = attrgetter("z_score")


class RareSearch:
    def __init__(self, search: MotifSearch, training: Partition) -> None:
        self._search, self._training = search, training
        strands = search.model.local().lay_out(training.input.sequences)
        self._sampler = Sampler(strands, search.parameters).with_site_odds(_SITE_ODDS)
        self._scorer = Sampler(training.input.strands, search.parameters)

    def best_of(self, common: CandidateMotif, expected: Expected) -> CandidateMotif:
        """`common`, unless a rare motif does better. Ever fewer seeds get ever more work."""

        def best(step: Callable[[T], CandidateMotif], items: Sequence[T]) -> list[CandidateMotif]:
            return sorted(self._search.work.map(step, items), key=by_z_score, reverse=True)

        words = best(self._word, self._seeds(expected))
        begun = best(lambda word: self._selected(self._selected(word)), words[:_BEGUN])
        rare = best(self._finish, begun[:_FINALISTS])[0]
        to_beat = max(self._judged(common.chain, 1.0).z_score, self._selected(common).z_score)
        # Positions that were fitted to the same sites flatter a chain by about one z.
        return rare if rare.z_score > to_beat - bool(common.chain.preference) else common

    def _seeds(self, expected: Expected) -> list[Seed]:
        """The best few words and then 8-mers: of whole sequences, and of their central halves."""
        whole, parameters = self._training.input.sequences, self._search.parameters
        parts = [whole]
        if parameters.uses_positions:
            parts.append(whole.centres(max(int(whole.lengths.mean()) // 2, _MIN_CENTRE)))
        seeds: dict[int, Seed] = {}
        for part in parts:
            scaled = expected * np.float32(part.known.sum() / max(whole.known.sum(), 1))
            ranked = enumerate(enriched_seeds(part, scaled, parameters, _WORDS))
            seeds |= {s.word: s for rank, s in ranked if rank < _ANY_WORDS or s.word < OCTAMERS}
        return list(seeds.values())

    def _judged(self, chain: Chain, most_share: float = _RARE_SHARE) -> CandidateMotif:
        """Each sequence is scored without its own site. Otherwise noise would fit best."""
        counts = self._scorer.counts(chain)
        margins = best_windows(self._scorer.strands, counts, chain.preference).margins
        left_out = self._scorer.unbiased_margins(chain)
        np.minimum(margins, left_out, out=margins, where=chain.sites != NO_SITE)
        return self._training.judged(chain, counts, margins, most_share)

    def _word(self, seed: Seed) -> CandidateMotif:
        """Too few sites say little about their positions, so the centre is simply tried."""
        parameters = self._search.parameters
        counts = _SEED_SITES * seed.frequencies(parameters.min_width, parameters.max_width)
        stream = self._search.randomness.of("rare", seed.word).stream()
        chain = Chain(np.empty(0, np.int64), len(counts), stream)
        starts = [chain, self._centred(chain)] if parameters.uses_positions else [chain]
        return max(
            (self._training.judged(start, counts, None, _RARE_SHARE) for start in starts),
            key=by_z_score,
        )

    def _finish(self, begun: CandidateMotif) -> CandidateMotif:
        """Selection keeps to a short motif, and sampling is better at extending a long one."""
        chain = begun.chain
        steps = [begun]
        for _ in range(_FINAL_STEPS):
            steps.append(self._selected(steps[-1]))
        for _ in range(_ROUNDS):
            chain = self._recentred(self._sampler.advanced(chain, 1))
        steps.append(self._selected(self._judged(chain)))
        steps.append(self._selected(steps[-1]))
        return max(steps, key=by_z_score)

    def _selected(self, candidate: CandidateMotif) -> CandidateMotif:
        """Take as sites the windows that best set the input apart, and refit the columns."""
        self._search.work.check()
        chain = candidate.chain
        margins, sites = best_windows(self._scorer.strands, candidate.counts, chain.preference)
        sites[margins < candidate.threshold - _SLACK] = NO_SITE
        return self._judged(self._recentred(self._sampler.refitted(chain._replace(sites=sites))))

    def _centred(self, chain: Chain) -> Chain:
        lengths, strands = self._sampler.strands.lengths, self._search.parameters.strand_count
        return chain._replace(preference=central_preference(lengths, chain.width, strands))

    def _recentred(self, chain: Chain) -> Chain:
        return self._centred(chain) if chain.preference else chain
