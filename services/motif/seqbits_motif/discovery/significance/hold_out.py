"""The search of a large set: find a motif in some sequences, and test it on the others."""

import numpy as np

from seqbits_motif.discovery.sampler.chains import Sampler
from seqbits_motif.discovery.sampler.search import MotifSearch, SearchResult
from seqbits_motif.discovery.sampler.seeds import Seed, enriched_seeds
from seqbits_motif.discovery.sampler.windows import informative_columns
from seqbits_motif.discovery.significance.partitions import CandidateMotif, Partition
from seqbits_motif.discovery.significance.rare_motifs import RareSearch

_SEEDS = 12
_CLEAR_Z_SCORE = 12.0
"""A z-score that no fit to noise reaches."""
_FIRST_ROUNDS = 2
_FINALISTS = 2
_FINAL_ROUNDS = 4
_AVERAGED_SWEEPS = 12
_TEXTBOOK_CHAINS = 8


def search_with_hold_out(search: MotifSearch) -> SearchResult | None:
    """Nothing about the motif, its threshold included, depends on the sequences that test it."""
    training = Partition(search, testing=False)
    strands = training.input.strands
    if search.contrast_model is not search.model:
        strands = search.model.lay_out(training.input.sequences)
    sampler = Sampler(strands, search.parameters)
    find = _best_of_textbook if search.parameters.sampler == "textbook" else _best_of_full
    best = find(search, training, sampler)
    if best is None or not best.counts.any():
        return None
    preference, testing = best.chain.preference, Partition(search, testing=True)
    contrast = testing.contrast(best.counts, preference, np.array([best.threshold]))
    # The threshold that tests best may keep only perfect matches, and misstate the motif.
    threshold = min(best.threshold, sampler.threshold(best.counts))
    log_pvalue = float(contrast.log_pvalues()[0])
    model = search.contrast_model
    return SearchResult(best.counts, model, threshold, log_pvalue, "hold-out", preference)


def _ranked(candidates: list[CandidateMotif], sampler: Sampler) -> list[CandidateMotif]:
    """Best first. Weak motifs are ranked by z-score, since their evidence is mostly noise.

    Clear ones are ranked by the evidence in their sites, with no credit for the fraction of
    sequences that they cover. Otherwise a blend of two motifs would beat either.
    """
    clear = max([_CLEAR_Z_SCORE, *(candidate.z_score / 2 for candidate in candidates)])

    def merit(candidate: CandidateMotif) -> tuple[bool, float]:
        if candidate.z_score < clear:
            return False, candidate.z_score
        chain = candidate.chain
        return True, chain.log_evidence - sampler.priors.log_prior[chain.site_count]

    return sorted(candidates, key=merit, reverse=True)


def _best_of_full(
    search: MotifSearch, training: Partition, sampler: Sampler
) -> CandidateMotif | None:
    """Run short chains and continue the best. If none is clearly right, look for a rare motif."""
    advanced = sampler.advanced_with_positions
    if not search.parameters.uses_positions:
        advanced = sampler.advanced

    def begin(seed: Seed) -> CandidateMotif:
        chain = sampler.seeded(seed, search.randomness.of("chain", seed.word))
        chain = advanced(chain, _FIRST_ROUNDS)
        return training.judged(chain, sampler.counts(chain))

    def finish(candidate: CandidateMotif) -> CandidateMotif:
        chain = advanced(candidate.chain, _FINAL_ROUNDS)
        search.work.check()
        return training.judged(chain, sampler.mean_counts(chain, _AVERAGED_SWEEPS))

    expected = training.expected_words()
    seeds = enriched_seeds(training.input.sequences, expected, search.parameters, _SEEDS)
    if not seeds:
        return None
    begun = _ranked(list(search.work.map(begin, seeds)), sampler)
    best = _ranked(list(search.work.map(finish, begun[:_FINALISTS])), sampler)[0]
    if best.z_score < _CLEAR_Z_SCORE:
        best = RareSearch(search, training).best_of(best, expected)
    background = search.sequences.background(search.model.strands)
    kept = informative_columns(
        best.counts, background, search.parameters.min_width, len(best.counts)
    )
    preference = best.chain.preference and best.chain.preference.shifted(kept.start)
    if kept.stop - kept.start == len(best.counts):
        return best
    return training.judged(best.chain._replace(preference=preference), best.counts[kept])


def _best_of_textbook(search: MotifSearch, training: Partition, sampler: Sampler) -> CandidateMotif:
    def run(number: int) -> CandidateMotif:
        chain = sampler.textbook(search.randomness.of("chain", number))
        return training.judged(chain, sampler.counts(chain))

    return _ranked(list(search.work.map(run, range(_TEXTBOOK_CHAINS))), sampler)[0]
