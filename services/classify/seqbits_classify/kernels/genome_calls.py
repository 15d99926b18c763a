"""The genome model's call for each fragment of a batch."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.calls import (
    DIVERGENT,
    NO_MATCH,
    NONE,
    RESOLVED,
    SHARED,
    WEAK_MATCH,
    Calls,
    Rule,
    unusable_reason,
)
from seqbits_classify.kernels.clades import Support, Tree, clade_share, supported_clade
from seqbits_classify.kernels.evidence import (
    CANDIDATE,
    count_keys,
    empty_evidence,
    gather_hits,
    list_candidates,
    mark_witnesses,
    start_fragment,
)
from seqbits_classify.kernels.fragments import Fragments
from seqbits_classify.kernels.postings import Index, Matches, find_postings
from seqbits_classify.kernels.spaced_keys import (
    SAMPLING,
    SPAN,
    WEIGHT,
    ZERO,
    empty_keys,
    sample_slab,
)
from seqbits_common.jit.compiler import inline_kernel, kernel

FROM_QUALITIES = -1.0

_FULL_WEIGHT = float(1 << 40)

GENOME = np.dtype(
    [
        ("chance", np.float64),  # That a key of an unrelated read hits this genome.
        ("log_prior", np.float64),  # Minus infinity leaves the genome out.
        ("species", np.int32),  # Nodes of the tree.
        ("genus", np.int32),
        ("domain", np.int32),
    ],
    align=True,
)


class GenomeRule(NamedTuple):
    """The constants of `GenomeModel`, and the error rate of this run."""

    temperature: float
    species_identity: float
    contig_keys: int
    contig_identity: float
    max_error_rate: float
    error_spread: float
    spread_hits: int
    error_rate: float


@kernel
def call_genomes(
    fragments: Fragments,
    index: Index,
    genomes: NDArray[np.void],
    tree: Tree,
    rule: Rule,
    model: GenomeRule,
    calls: Calls,
    witnesses: NDArray[np.int64],
) -> int:
    """Fill the zeroed `calls`. Returns how many witnesses came from calls at genus or species.

    Keys are hashed and looked up a slab at a time, across the ends of reads, which keeps the
    pipeline of prefetches full. Only then are they shared out among the fragments.
    """
    keys = empty_keys()
    matches = Matches(np.empty_like(keys.ends), np.empty_like(keys.ends), np.empty_like(keys.ends))
    evidence = empty_evidence(genomes.size // index.group_size + 1, witnesses)
    found = evidence.fragment[0]
    candidates = np.empty(genomes.size, CANDIDATE)
    support = Support(np.empty(genomes.size, np.int32), np.empty(genomes.size, np.int64))
    species_weights = np.zeros(tree.parents.size, np.int64)
    key = key_count = match = match_count = sampled = witness_count = ZERO
    for fragment in range(calls.size):
        start, stop = fragments.starts[fragment], fragments.starts[fragment + 1]
        start_fragment(evidence, start, witness_count)
        while True:
            key = count_keys(keys, key, key_count, stop, evidence)
            match = gather_hits(index, keys, matches, match, match_count, key, evidence)
            if sampled >= stop:
                break
            key_count, sampled = sample_slab(fragments.codes, sampled, keys)
            match_count = find_postings(index, keys, key_count, matches)
            key = match = 0

        call = calls[fragment]
        call["node"], call["nearest"], call["keys"] = NONE, NONE, found["keys"]
        count = list_candidates(evidence, index.group_size, candidates)
        best_score = _score(found, candidates, count, genomes)
        if best_score <= 0 or best_score < rule.min_score:
            call["reason"] = WEAK_MATCH if best_score > 0 else NO_MATCH
            if 2 * SAMPLING * call["keys"] <= max(stop - start - SPAN, 0):
                call["reason"] = unusable_reason(fragments.codes[start:stop], SPAN, call["reason"])
            continue

        errors = max(model.error_rate, 0.0)
        if model.error_rate == FROM_QUALITIES:
            errors = fragments.error_rates[fragment]
        call["error_rate"] = min(errors, model.max_error_rate)
        _weigh(candidates, count, genomes, model.temperature, support)
        best = candidates[_best(candidates, count, support, species_weights)]
        call["nearest"], call["hits"] = best["genome"], best["hits"]
        call["anchor"] = found["lowest_hit"]
        _choose_rank(call, genomes[best["genome"]], tree, support, count, rule, model)
        if call["node"] >= genomes[best["genome"]]["genus"]:
            witness_count = mark_witnesses(evidence, witness_count)
    return witness_count


@inline_kernel
def _score(
    found: np.void, candidates: NDArray[np.void], count: int, genomes: NDArray[np.void]
) -> float:
    """Give each candidate its log-likelihood ratio against chance. Returns the best."""
    # Overlapping mates and tandem repeats show one chance hit several times.
    one_key = found["lowest_hit"] == found["highest_hit"]
    best = 0.0
    for place in range(count):
        candidate = candidates[place]
        genome = genomes[candidate["genome"]]
        observed = 1.0 if one_key else candidate["covered"] / WEIGHT
        expected = found["keys"] * genome["chance"]
        candidate["score"] = -math.inf
        if observed > expected and genome["log_prior"] > -math.inf:
            candidate["score"] = observed * math.log(observed / expected) - observed + expected
        best = max(best, candidate["score"])
    return best


@inline_kernel
def _weigh(
    candidates: NDArray[np.void],
    count: int,
    genomes: NDArray[np.void],
    temperature: float,
    support: Support,
) -> None:
    """Turn the scores into log posteriors, and those into each candidate's support."""
    top = -math.inf
    for place in range(count):
        candidate = candidates[place]
        genome = genomes[candidate["genome"]]
        support.nodes[place] = genome["species"]
        candidate["score"] = candidate["score"] / temperature + genome["log_prior"]
        top = max(top, candidate["score"])
    for place in range(count):
        support.weights[place] = math.exp(candidates[place]["score"] - top) * _FULL_WEIGHT


@inline_kernel
def _best(
    candidates: NDArray[np.void], count: int, support: Support, species_weights: NDArray[np.int64]
) -> int:
    """The heaviest candidate of the heaviest species. `species_weights` is left all zero."""
    species, weights = support
    for place in range(count):
        species_weights[species[place]] += weights[place]
    best = (ZERO - 1, ZERO, ZERO, ZERO)
    for place in range(count):
        # Ties go to the genome that comes first in the panel, not in the read.
        earliness = ZERO - candidates[place]["genome"]
        standing = (species_weights[species[place]], weights[place], earliness, place)
        if standing > best:
            best = standing
    for place in range(count):
        species_weights[species[place]] = 0
    return best[-1]


@inline_kernel
def _choose_rank(
    call: np.void,
    genome: np.void,
    tree: Tree,
    support: Support,
    candidates: int,
    rule: Rule,
    model: GenomeRule,
) -> None:
    """Call the clade that holds the posterior, but none lower than the identity allows."""
    agreement = (call["hits"] / call["keys"]) ** (1 / WEIGHT)
    call["identity"] = agreement / (1 - call["error_rate"])
    spread = model.error_spread if call["hits"] >= model.spread_hits else 1.0
    generous = agreement / (1 - min(spread * call["error_rate"], model.max_error_rate))
    lowest = genome["species"]
    if generous < model.species_identity:
        lowest = genome["genus"]
    # A whole contig shares a few conserved genes with anything, and has the keys to prove it.
    if generous < model.contig_identity and call["keys"] >= model.contig_keys:
        lowest = genome["domain"]

    node, share = supported_clade(tree, support, candidates, genome["species"], rule.confidence)
    call["reason"] = RESOLVED if node == genome["species"] else SHARED
    if lowest < node:
        node, share = lowest, clade_share(tree, support, candidates, lowest)
        call["reason"] = DIVERGENT
    call["node"], call["confidence"] = node, share
