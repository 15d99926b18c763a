"""The search of a large set: find a motif in some sequences, and test it on the others."""

from dataclasses import dataclass

import numpy as np

from seqbits_motif.discovery.sampler.chains import Chain, Sampler
from seqbits_motif.discovery.sampler.search import Search, SearchResult
from seqbits_motif.discovery.sampler.seeds import Seed, enriched_seeds, expected_words
from seqbits_motif.discovery.sampler.windows import Counts, smoothed
from seqbits_motif.discovery.sequences.sequence_set import SequenceSet
from seqbits_motif.discovery.significance.contrast import Contrast, Values
from seqbits_motif.discovery.significance.shuffles import ShuffledSet, copies_for

HELD_OUT = 0.3

_FIRST_SEEDS = 12
_ALL_SEEDS = 42
_CLEAR_Z_SCORE = 12.0
"""A z-score that no fit to noise reaches."""
_FIRST_ROUNDS = 2
_FINALISTS = 4
_FINAL_ROUNDS = 4
_AVERAGED_SWEEPS = 12
_MIN_END_BITS = 0.15
_TEXTBOOK_CHAINS = 8
_TRAINING_SHUFFLES, _TESTING_SHUFFLES = (700_000, 4), (1_000_000, 12)
"""How many shuffled bases to aim for, and the most copies to make."""
_THRESHOLDS: Values = np.arange(-4.0, 16.0, 0.25)


@dataclass(frozen=True, eq=False)
class _Candidate:
    chain: Chain
    counts: Counts
    threshold: float
    z_score: float


class _Partition:
    """The training or the testing part of the sequences, and of the control."""

    def __init__(self, search: Search, testing: bool) -> None:
        def with_shuffles(sequences: SequenceSet, name: str) -> ShuffledSet:
            held = int(np.ceil(HELD_OUT * len(sequences)))
            part = sequences.part(0, held) if testing else sequences.part(held, len(sequences))
            copies = copies_for(part, *(_TESTING_SHUFFLES if testing else _TRAINING_SHUFFLES))
            return ShuffledSet.of(part, copies, search, f"{name} {testing}")

        self.input = with_shuffles(search.sequences, "input")
        self.control = None if search.control is None else with_shuffles(search.control, "control")

    def contrast(self, counts: Counts, thresholds: Values) -> Contrast:
        control = self.control.tally(counts, thresholds) if self.control else None
        return Contrast(self.input.tally(counts, thresholds), control)

    def judged(self, chain: Chain, counts: Counts) -> _Candidate:
        z_scores = self.contrast(counts, _THRESHOLDS).z_scores()
        best = z_scores.argmax()
        return _Candidate(chain, counts, float(_THRESHOLDS[best]), float(z_scores[best]))

    def seeds(self, search: Search) -> list[Seed]:
        sequences = self.input.sequences
        expected = expected_words(sequences, self.input.shuffles)
        if self.control:
            expected = np.maximum(expected, expected_words(sequences, [self.control.sequences]))
        return enriched_seeds(sequences, expected, search.parameters, _ALL_SEEDS)


def search_with_hold_out(search: Search) -> SearchResult | None:
    """Nothing about the motif, its threshold included, depends on the sequences that test it."""
    training = _Partition(search, testing=False)
    strands = training.input.strands
    if search.contrast_model is not search.model:
        strands = search.model.lay_out(training.input.sequences)
    sampler = Sampler(strands, search.parameters)
    find = _textbook_candidates if search.parameters.sampler == "textbook" else _full_candidates
    if not (candidates := find(search, training, sampler)):
        return None
    best = _ranked(candidates, sampler)[0]
    contrast = _Partition(search, testing=True).contrast(best.counts, np.array([best.threshold]))
    log_pvalue = float(contrast.log_pvalues()[0])
    # The threshold that tests best may keep only perfect matches, and misstate the motif.
    threshold = min(best.threshold, sampler.threshold(best.counts))
    return SearchResult(best.counts, search.contrast_model, threshold, log_pvalue, "hold-out")


def _ranked(candidates: list[_Candidate], sampler: Sampler) -> list[_Candidate]:
    """Best first. Weak motifs are ranked by z-score, since their evidence is mostly noise.

    Clear ones are ranked by the evidence in their sites, with no credit for the fraction of
    sequences that they cover. Otherwise a blend of two motifs would beat either.
    """
    clear = max([_CLEAR_Z_SCORE, *(candidate.z_score / 2 for candidate in candidates)])

    def merit(candidate: _Candidate) -> tuple[bool, float]:
        if candidate.z_score < clear:
            return False, candidate.z_score
        chain = candidate.chain
        return True, chain.log_evidence - sampler.priors.log_prior[chain.site_count]

    return sorted(candidates, key=merit, reverse=True)


def _full_candidates(search: Search, training: _Partition, sampler: Sampler) -> list[_Candidate]:
    """Run short chains, more of them if none is clearly right, and then continue the best."""

    def begin(numbered: tuple[int, Seed]) -> _Candidate:
        chain = sampler.seeded(numbered[1], search.randomness.of("chain", numbered[0]))
        chain = sampler.advanced(chain, _FIRST_ROUNDS)
        return training.judged(chain, sampler.counts(chain))

    def finish(candidate: _Candidate) -> _Candidate:
        chain = sampler.advanced(candidate.chain, _FINAL_ROUNDS)
        search.executor.check()
        counts = sampler.mean_counts(chain, _AVERAGED_SWEEPS)
        return training.judged(chain, _trimmed(counts, search))

    seeds = list(enumerate(training.seeds(search)))
    begun = list(search.executor.map(begin, seeds[:_FIRST_SEEDS]))
    finalists = _FINALISTS // 2
    if all(candidate.z_score < _CLEAR_Z_SCORE for candidate in begun):
        begun += search.executor.map(begin, seeds[_FIRST_SEEDS:])
        finalists = _FINALISTS
    return list(search.executor.map(finish, _ranked(begun, sampler)[:finalists]))


def _trimmed(counts: Counts, search: Search) -> Counts:
    """Trim uninformative ends: with thousands of sites, any slight bias passes for a column."""
    background = search.sequences.background(search.model.strands)
    frequencies = smoothed(counts)
    bits = (frequencies * np.log2(frequencies / background)).sum(axis=1)
    first, last = 0, len(counts) - 1
    while last - first >= search.parameters.min_width and min(bits[[first, last]]) < _MIN_END_BITS:
        first, last = (first + 1, last) if bits[first] < bits[last] else (first, last - 1)
    return counts[first : last + 1]


def _textbook_candidates(
    search: Search, training: _Partition, sampler: Sampler
) -> list[_Candidate]:
    def run(number: int) -> _Candidate:
        chain = sampler.textbook(search.randomness.of("chain", number))
        return training.judged(chain, sampler.counts(chain))

    return list(search.executor.map(run, range(_TEXTBOOK_CHAINS)))
