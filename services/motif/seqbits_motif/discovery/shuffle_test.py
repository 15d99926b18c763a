"""The search of a small set, which has no sequences to spare for a test."""

import math
from dataclasses import replace

import numpy as np

from seqbits_motif.discovery.brief_search import BriefSearch, by_evidence
from seqbits_motif.discovery.contrast import Contrast
from seqbits_motif.discovery.foils import Foiled, copies_for
from seqbits_motif.discovery.kernels.columns import log_evidence
from seqbits_motif.discovery.layout import Counts
from seqbits_motif.discovery.sampler import Chain, Sampler
from seqbits_motif.discovery.sequence_set import SequenceSet
from seqbits_motif.discovery.verdict import Search, Verdict

CONTROL_TESTS = 4
"""How many motifs may fail against the control before the search gives up."""

_DEPTH_BASES = 1_000_000
"""The input gets as many brief searches as cover so many bases, within these bounds."""
_DEPTHS = 2, 16
_AVERAGED_RUNS, _SWEEPS_A_RUN = 12, 4
_CONTROL_FOILS = 400_000, 20
_BOUND_SHARE = 0.01
"""The part of the chance of a false motif that is spent on the Bayes bound."""


def search_with_shuffles(search: Search) -> Verdict | None:
    """Search the input deeply, and then settle significance in the cheapest way that will do."""
    sequences, brief = search.sequences, BriefSearch(search)
    sampler = _sampler(search, sequences)
    randomness = search.randomness.of("input")
    depths = range(np.clip(_DEPTH_BASES // sequences.codes.size, *_DEPTHS))
    chains = list(search.crew.map(lambda d: brief.run(sequences, sampler, randomness, d), depths))
    best = max(chains, key=by_evidence)
    if best.held < 2:
        return None
    counts = _polished(search, sampler, best)
    held = counts[0].sum()
    # From this margin on, the sampler finds a site likelier than none.
    threshold = math.log((len(sequences) - held + 1) / (held + 1))

    log_level = math.log(search.parameters.pvalue)
    by_control = _log_control_pvalue(search, sampler, best)
    if by_control >= log_level:
        return Verdict(counts, threshold, by_control, "control")
    if (bound := _log_bayes_bound(search, sampler, best)) < log_level:
        return Verdict(counts, threshold, max(bound, by_control), "bayes-bound")
    by_shuffles = math.log(_shuffle_pvalue(search, brief, chains[0]))
    return Verdict(counts, threshold, max(by_shuffles, by_control), "shuffles")


def _sampler(search: Search, sequences: SequenceSet) -> Sampler:
    return Sampler(search.layout.of(sequences), search.parameters)


def _polished(search: Search, sampler: Sampler, chain: Chain) -> Counts:
    """The mean counts of many short runs from the chain. One long run could lose a faint motif."""
    if search.parameters.sampler == "textbook":
        return sampler.counts(chain)
    streams = (search.randomness.of("polish", run).stream() for run in range(_AVERAGED_RUNS))
    runs = [sampler.mean_counts(replace(chain, stream=s), _SWEEPS_A_RUN) for s in streams]
    mean: Counts = np.mean(runs, axis=0)
    return mean


def _log_bayes_bound(search: Search, sampler: Sampler, chain: Chain) -> float:
    """However hard one searches, chance reaches a Bayes factor of x at most once in x times.

    One alignment's term is less than the whole factor, which sums over alignments and widths.
    """
    strands = search.layout.unshared().of(search.sequences)
    widths = search.parameters.max_width - search.parameters.min_width + 1
    evidence = log_evidence(strands, sampler.priors, chain.sites, chain.width)
    return math.log(widths / _BOUND_SHARE) - evidence


def _shuffle_pvalue(search: Search, brief: BriefSearch, observed: Chain) -> float:
    """Besag and Clifford's sequential test: the first shuffle that does as well settles it."""

    def evidence_by_chance(number: int) -> float:
        randomness = search.randomness.of("shuffle", number)
        shuffled = search.sequences.shuffled(randomness)
        return brief.run(shuffled, _sampler(search, shuffled), randomness).log_evidence

    shuffles = math.floor(1 / search.parameters.pvalue)
    for done, evidence in enumerate(search.crew.map(evidence_by_chance, range(shuffles)), 1):
        search.crew.report("Searching shuffles", done, shuffles)
        if evidence >= observed.log_evidence:
            return 1 / done
    return 1 / (shuffles + 1)


def _log_control_pvalue(search: Search, sampler: Sampler, chain: Chain) -> float:
    """No input sequence is scored by a matrix that holds its own site."""
    if search.control is None:
        return -math.inf

    def foiled(sequences: SequenceSet, name: str) -> Foiled:
        return Foiled.of(sequences, copies_for(sequences, *_CONTROL_FOILS), search, name)

    counts = sampler.counts(chain)
    threshold = np.zeros(1)
    contrast = Contrast(
        foiled(search.sequences, "foils").tally(counts, threshold, sampler.unbiased_margins(chain)),
        foiled(search.control, "control").tally(counts, threshold),
    )
    return min(0.0, float(contrast.control_log_pvalues()[0]) + math.log(CONTROL_TESTS))
