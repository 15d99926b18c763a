"""The search of a small set, which has no sequences to spare for a test."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from seqbits.parameters.discovery import SignificanceTest
from seqbits_motif.discovery.sampler.chains import Chain, Sampler
from seqbits_motif.discovery.sampler.search import MotifSearch, SearchResult
from seqbits_motif.discovery.sampler.windows import Counts
from seqbits_motif.discovery.sequences.background_model import BackgroundModel
from seqbits_motif.discovery.sequences.randomness import Randomness
from seqbits_motif.discovery.sequences.sequence_set import SequenceSet
from seqbits_motif.discovery.significance.brief_search import BriefSearch, by_evidence
from seqbits_motif.discovery.significance.contrast import Contrast
from seqbits_motif.discovery.significance.shuffles import ShuffledSet, copies_for
from seqbits_motif.discovery.significance.word_test import EnrichedWord, most_enriched_word
from seqbits_motif.kernels.discovery.columns import log_evidence

CONTROL_TESTS = 4
"""How many motifs may fail against the control before the search gives up."""

_DEPTH_BASES = 1_000_000
"""The number of brief searches of the input is this over its bases, kept within `_DEPTHS`."""
_DEPTHS = 2, 16
_AVERAGED_RUNS, _SWEEPS_PER_RUN = 12, 4
_CONTROL_SHUFFLES = 400_000, 20
_WORD_ROUNDS, _WORD_SITES = 3, 20
_BOUND_SHARE, _WORD_SHARE, _SHUFFLE_SHARE = 0.01, 0.15, 0.84
"""A motif may pass by any of three tests, so each gets a share of the significance level."""
_LOG_CHOICE_ALLOWANCE = math.log(1000)
"""A motif that beats the control by this factor needs no correction for fitting the input."""


def search_with_shuffles(search: MotifSearch) -> SearchResult | None:
    """Search the input deeply, then use the cheapest test that can decide significance."""
    sequences, brief = search.sequences, BriefSearch(search)
    sampler = _sampler(search, sequences)
    randomness = search.randomness.of("input")
    depths = range(np.clip(_DEPTH_BASES // sequences.codes.size, *_DEPTHS))
    chains = list(search.work.map(lambda d: brief.run(sequences, sampler, randomness, d), depths))
    best, word = max(chains, key=by_evidence), most_enriched_word(search)
    log_level, strands = math.log(search.parameters.pvalue), search.parameters.strand_count
    by_word = word.log_pvalue - math.log(_WORD_SHARE) if word else 0.0
    tested = None
    if best.site_count >= 2 and (counts := _polished(search, sampler, best)).any():
        by_own_word = by_word if word and word.is_in(counts, strands) else 0.0
        log_pvalue, test = _significance(search, brief, sampler, chains[0], best, by_own_word)
        threshold = sampler.threshold(counts)
        tested = SearchResult(counts, search.model, threshold, log_pvalue, test, best.preference)
    has_failed = tested is None or tested.log_pvalue >= log_level
    if word and has_failed and by_word < log_level and search.parameters.sampler == "full":
        counts = _motif_of_word(search, sampler, word, randomness.of("word"))
        return SearchResult(counts, search.model, sampler.threshold(counts), by_word, "word")
    return tested


def _motif_of_word(
    search: MotifSearch, sampler: Sampler, word: EnrichedWord, randomness: Randomness
) -> Counts:
    """That of a chain which starts from the word, or the word itself if the chain loses it."""
    parameters, seeded = search.parameters, sampler.seeded(word.seed, randomness)
    counts = _polished(search, sampler, sampler.settled(sampler.advanced(seeded, _WORD_ROUNDS)))
    if word.is_in(counts, parameters.strand_count):
        return counts
    return _WORD_SITES * word.seed.frequencies(parameters.min_width, parameters.max_width)


def _significance(
    search: MotifSearch,
    brief: BriefSearch,
    sampler: Sampler,
    first: Chain,
    best: Chain,
    by_word: float,
) -> tuple[float, SignificanceTest]:
    """The largest p-value of the tests to pass. Null sets get one brief search, like `first`."""
    log_level = math.log(search.parameters.pvalue)
    by_control = _log_control_pvalue(search, best)
    by_chance = _log_bayes_bound(search, sampler, best)
    settled = max(by_chance, by_control + _LOG_CHOICE_ALLOWANCE)
    if min(settled, by_word) < log_level:
        return (settled, "bayes-bound") if settled < log_level else (by_word, "word")
    if by_control >= log_level:
        return by_control, "control"
    if by_chance >= log_level:
        in_shuffle = partial(_search_shuffle, search, brief)
        by_chance = _log_sequential_pvalue(search, first, "shuffles", in_shuffle)
    if search.control is None or by_chance >= log_level:
        return by_chance, "shuffles"

    # A faint motif fits the input better than the control just by having been found there.
    pool = SequenceSet.joined([search.sequences, search.control])
    in_mixture = partial(_search_mixture, search, pool)
    by_mixtures = _log_sequential_pvalue(search, first, "mixtures", in_mixture)
    if by_mixtures >= log_level:
        return by_mixtures, "control"
    return max(by_chance, by_control, by_mixtures), "shuffles"


def _search_shuffle(search: MotifSearch, brief: BriefSearch, randomness: Randomness) -> Chain:
    sequences = search.shuffled(search.sequences, randomness)
    return brief.run(sequences, _sampler(search, sequences), randomness)


def _search_mixture(search: MotifSearch, pool: SequenceSet, randomness: Randomness) -> Chain:
    """Search a random draw from the pool as if it were the input, with a background of its own.

    Against the input's background, a draw of another composition would seem full of motifs.
    """
    sequences = pool.take(randomness.order(len(pool))[: len(search.sequences)])
    model = BackgroundModel.fitted(sequences, search.parameters)
    drawn = replace(search, sequences=sequences, model=model, randomness=randomness)
    return BriefSearch(drawn).run(sequences, _sampler(drawn, sequences), randomness)


def _sampler(search: MotifSearch, sequences: SequenceSet) -> Sampler:
    return Sampler(search.model.lay_out(sequences), search.parameters)


def _polished(search: MotifSearch, sampler: Sampler, chain: Chain) -> Counts:
    """The mean counts of many short runs from the chain. One long run could lose a faint motif."""
    if search.parameters.sampler == "textbook":
        return sampler.counts(chain)
    streams = (search.randomness.of("polish", run).stream() for run in range(_AVERAGED_RUNS))
    runs = [sampler.mean_counts(chain._replace(stream=s), _SWEEPS_PER_RUN) for s in streams]
    mean: Counts = np.mean(runs, axis=0)
    return mean


def _log_bayes_bound(search: MotifSearch, sampler: Sampler, chain: Chain) -> float:
    """By Markov's inequality, a null set reaches a Bayes factor of x with a chance under 1/x.

    One alignment's term is less than the whole factor, which sums over alignments and widths.
    """
    strands = search.model.unshared().lay_out(search.sequences)
    widths = search.parameters.max_width - search.parameters.min_width + 1
    evidence = log_evidence(strands, sampler.priors, chain.sites, chain.width)
    return math.log(widths / _BOUND_SHARE) - evidence - sampler.central_evidence(chain)


def _log_sequential_pvalue(
    search: MotifSearch, observed: Chain, kind: str, search_null_set: Callable[[Randomness], Chain]
) -> float:
    """Besag and Clifford's test, which stops at the first null set that does as well."""

    def evidence_by_chance(number: int) -> float:
        return search_null_set(search.randomness.of(kind, number)).log_evidence

    trials = math.floor(1 / (_SHUFFLE_SHARE * search.parameters.pvalue))
    for done, evidence in enumerate(search.work.map(evidence_by_chance, range(trials)), 1):
        search.work.report(f"Searching {kind}", done, trials)
        if evidence >= observed.log_evidence:
            return min(0.0, -math.log(_SHUFFLE_SHARE * done))
    return -math.log(_SHUFFLE_SHARE * (trials + 1))


def _log_control_pvalue(search: MotifSearch, chain: Chain) -> float:
    """Compare with the control, scoring each input sequence without its own site in the matrix."""
    if search.control is None:
        return -math.inf

    def with_shuffles(sequences: SequenceSet, name: str) -> ShuffledSet:
        is_needed = name != "control" or not search.is_control_matched
        copies = copies_for(sequences, *_CONTROL_SHUFFLES) * is_needed
        return ShuffledSet.of(sequences, copies, search, name)

    ours, theirs = (
        with_shuffles(search.sequences, "shuffled input"),
        with_shuffles(search.control, "control"),
    )
    sampler = Sampler(ours.strands, search.parameters)
    counts, threshold = sampler.counts(chain), np.zeros(1)
    contrast = Contrast(
        ours.tally(counts, threshold, chain.preference, sampler.unbiased_margins(chain)),
        theirs.tally(counts, threshold, chain.preference),
    )
    return min(0.0, float(contrast.control_log_pvalues()[0]) + math.log(CONTROL_TESTS))
