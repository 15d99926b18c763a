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
    FRAGMENT_EVIDENCE,
    GENOME_EVIDENCE,
    Evidence,
    clear_evidence,
    gather_evidence,
)
from seqbits_classify.kernels.fragments import Fragments
from seqbits_classify.kernels.postings import Index, Matches, find_postings
from seqbits_classify.kernels.qualities import error_rate
from seqbits_classify.kernels.spaced_keys import SAMPLING, SPAN, WEIGHT, empty_keys, sample_slab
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
    error_rate: float


class _Posterior(NamedTuple):
    scores: NDArray[np.float64]
    support: Support
    species_weights: NDArray[np.int64]
    """[taxa] All zero between fragments."""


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
    matches = Matches(np.empty_like(keys.hashes), np.empty_like(keys.hashes))
    evidence = Evidence(
        np.zeros(1, FRAGMENT_EVIDENCE),
        np.zeros(genomes.size, GENOME_EVIDENCE),
        np.empty(genomes.size, np.int32),
        witnesses,
    )
    posterior = _Posterior(
        np.empty(genomes.size, np.float64),
        Support(np.empty(genomes.size, np.int32), np.empty(genomes.size, np.int64)),
        np.zeros(tree.parents.size, np.int64),
    )
    key = count = sampled = witness_count = np.int64(0)
    for fragment in range(calls.size):
        start, stop = fragments.starts[fragment], fragments.starts[fragment + 1]
        clear_evidence(evidence)
        evidence.fragment[0]["witnesses"] = witness_count
        while True:
            key = gather_evidence(index, keys, matches, key, count, stop, evidence)
            if sampled >= stop:
                break
            count, sampled = sample_slab(fragments.codes, sampled, keys)
            find_postings(index, keys.hashes, count, matches)
            key = 0

        call = calls[fragment]
        call["node"] = call["nearest"] = NONE
        call["keys"] = evidence.fragment[0]["keys"]
        best_score = _score(evidence, genomes, posterior.scores)
        if best_score <= 0 or best_score < rule.min_score:
            call["reason"] = WEAK_MATCH if best_score > 0 else NO_MATCH
            if 2 * SAMPLING * call["keys"] <= max(stop - start - 2 * SPAN, 0):
                call["reason"] = unusable_reason(fragments.codes[start:stop], SPAN, call["reason"])
            continue

        errors = max(model.error_rate, 0.0)
        if model.error_rate == FROM_QUALITIES and fragments.qualities.size:
            errors = error_rate(fragments.codes, fragments.qualities, start, stop)
        call["error_rate"] = min(errors, model.max_error_rate)
        call["nearest"] = _weigh(evidence, genomes, model.temperature, posterior)
        call["hits"] = evidence.genomes[call["nearest"]]["hits"]
        genome = genomes[call["nearest"]]
        candidates = evidence.fragment[0]["candidates"]
        _choose_rank(call, genome, tree, posterior.support, candidates, rule, model)
        if call["node"] >= genome["genus"]:
            witness_count = evidence.fragment[0]["witnesses"]
    return int(witness_count)


@inline_kernel
def _score(evidence: Evidence, genomes: NDArray[np.void], scores: NDArray[np.float64]) -> float:
    """Each candidate's log-likelihood ratio against chance. Returns the best."""
    fragment = evidence.fragment[0]
    # Overlapping mates and tandem repeats show one chance hit several times.
    one_key = fragment["lowest_hit"] == fragment["highest_hit"]
    best = 0.0
    for candidate in range(fragment["candidates"]):
        genome = evidence.candidates[candidate]
        observed = 1.0 if one_key else evidence.genomes[genome]["covered"] / WEIGHT
        expected = fragment["keys"] * genomes[genome]["chance"]
        score = 0.0
        if observed > expected and genomes[genome]["log_prior"] > -math.inf:
            score = observed * math.log(observed / expected) - observed + expected
        scores[candidate] = score
        best = max(best, score)
    return best


@inline_kernel
def _weigh(
    evidence: Evidence, genomes: NDArray[np.void], temperature: float, posterior: _Posterior
) -> int:
    """Fill in the posterior weights. Returns the best genome of the heaviest species."""
    scores, (species, weights), species_weights = posterior
    candidates = evidence.fragment[0]["candidates"]
    top = -math.inf
    for candidate in range(candidates):
        genome = genomes[evidence.candidates[candidate]]
        species[candidate] = genome["species"]
        tempered = scores[candidate] / temperature + genome["log_prior"]
        scores[candidate] = tempered if scores[candidate] > 0 else -math.inf
        top = max(top, scores[candidate])
    for candidate in range(candidates):
        weights[candidate] = math.exp(scores[candidate] - top) * _FULL_WEIGHT
        species_weights[species[candidate]] += weights[candidate]
    best = (np.int64(-1), np.int64(-1), np.int64(-1))
    for candidate in range(candidates):
        # Ties go to the genome that comes first in the panel, not in the read.
        earliness = -np.int64(evidence.candidates[candidate])
        standing = (species_weights[species[candidate]], weights[candidate], earliness)
        if standing > best:
            best = standing
    for candidate in range(candidates):
        species_weights[species[candidate]] = 0
    return int(-best[2])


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
    generous = agreement / (1 - min(model.error_spread * call["error_rate"], model.max_error_rate))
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
