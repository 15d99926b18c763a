"""Whether a species is in the sample, from the reads on it that no other genome explains."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.results.samples import Verdict
from seqbits_classify.sample.divergence import DISTANT, Divergence, Reads
from seqbits_classify.sample.spread import breadth, even_shares

SPECIES_LINE = 0.05
"""The divergence within which a genome is of the species: an identity of 95%."""
MIN_READS = 10
"""Different ones. A contig counts as one more for each `_BASES_PER_READ`."""
TRANSFER = 0.08
"""The share of a genome that may be nearly identical to a sister species, by recombination."""
MIN_BREADTH = 0.65

_NARROW = 0.5
_BASES_PER_READ = 100_000
_MOST_TRANSFERRED_READS = 200
"""More than this many pile up on the stretches that were transferred."""
_TAIL = 4.0
_STRAYS = 0.3
"""The share of a genome that may be nearer to a sister species than to its own."""
_SELECTION = 0.02
"""How much nearer the reads that a species wins from a sister look than their genome is."""
_CLEAR_GAIN = 6.0
"""The log-likelihood by which two genomes must fit better than one."""
_OWN_DISTANT = 0.15
"""Up to this share of distant reads are a genome's own imported genes."""

Values = NDArray[np.float64]


class Claim(NamedTuple):
    """The pieces on one species, after other genomes have taken theirs."""

    shares: Values
    """Of each kept piece, what is left."""
    pieces: Values
    """What each stands for in the sample, before that."""
    reads: Values
    bases: Values
    is_won: NDArray[np.bool_]
    is_telling: NDArray[np.bool_]
    """Whether it is long enough to measure."""
    taken: float
    """The pieces that went to other genomes."""
    neighbours: float
    """Those of genomes that are near enough to have exchanged genes with this species."""
    length: int


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    doubt: str | None
    members: Values
    """The share of each kept piece that comes from the genome that was found."""
    even: Values
    """What is left of that without pile-ups."""
    is_own_genome: bool = False
    """Whether the reads are more than other genomes' strays."""
    divergence: Divergence | None = None
    breadth: float | None = None


def judge(reads: Reads, claim: Claim) -> Finding:
    evenness = even_shares(reads.windows, claim.shares * claim.reads)
    # A pile-up is no evidence at all, and a kept piece is no more evidence than one read.
    weights = claim.shares * claim.pieces * evenness**2 * claim.is_telling
    unjudged = Finding("undetermined", "few_reads", claim.shares, claim.shares * evenness)
    if _molecules(claim, claim.shares) < MIN_READS:
        return unjudged
    if _molecules(claim, claim.shares * claim.is_telling) < MIN_READS:
        return replace(unjudged, doubt="short_reads")
    scale = min(weights.sum() / np.square(weights).sum(), 1.0)

    one = reads.mixture(scale * weights, 0.04)
    near, distant = one.shares.T
    if weights @ (distant * claim.is_won) < _OWN_DISTANT * (weights @ near) + 5 / scale:
        near = near + distant * claim.is_won
    if weights @ near < 0.02 * weights.sum() or scale * weights @ near < 2:
        near = np.ones_like(near)
    strays = min(_STRAYS * claim.neighbours / (weights @ near), 1.0)
    whole = _finding(reads, claim, weights, near, SPECIES_LINE - _SELECTION * strays)
    whole = _unless_transferred(
        whole, reads, claim, [(weights @ np.maximum(1 - near, 0), DISTANT)], 0.5
    )
    if whole.verdict != "present" and weights @ near < weights.sum() / 2:
        # These are a distant genome's conserved genes, or at least could be.
        doubtful = whole.doubt == "mixture"
        whole = _finding(reads, claim, weights, np.ones_like(near), 0.0)
        if doubtful:
            whole = replace(whole, verdict="undetermined", doubt="mixture")
    whole = replace(
        whole,
        is_own_genome=whole.verdict == "present" or (strays < 0.6 and whole.doubt != "few_reads"),
    )
    if whole.verdict == "present" and whole.divergence and whole.divergence.likely < 0.02:
        return whole

    two = reads.mixture(scale * weights, 0.01, 0.08)
    strain, *others = weights @ two.shares
    is_split = two.log_likelihood - one.log_likelihood > _CLEAR_GAIN
    if not is_split or two.divergences[0] > SPECIES_LINE:
        return whole
    if whole.verdict == "present" and others[0] < strain / 2:
        return whole
    nearest = _finding(reads, claim, weights, two.shares[:, 0], SPECIES_LINE - _SELECTION)
    relatives = zip(others, two.divergences[1:], strict=True)
    nearest = _unless_transferred(nearest, reads, claim, relatives, 1.0)
    if nearest.verdict == "present":
        return replace(nearest, is_own_genome=True)
    if whole.verdict == "relative" and nearest.doubt == "mixture":
        return replace(whole, verdict="undetermined", doubt="mixture")
    return whole


def _unless_transferred(
    found: Finding,
    reads: Reads,
    claim: Claim,
    relatives: Iterable[tuple[float, float]],
    strictness: float,
) -> Finding:
    """A genome is present only if its reads outnumber those that others could have supplied.

    `relatives` has the pieces and the divergence of the other genomes on this species. The nearer
    one is to the genome in question, the more of its reads look like that genome's.
    """
    if found.verdict != "present" or not found.divergence:
        return found
    own = max(found.divergence.likely, 0.01)
    allowance = sum(n * (TRANSFER / 2 + _TAIL * (own / theirs) ** 2) for n, theirs in relatives)
    allowance += strictness * min(TRANSFER * claim.neighbours, _MOST_TRANSFERRED_READS)
    isolated = found.even * even_shares(reads.windows, found.members * claim.reads)
    clump = isolated @ claim.pieces / (isolated @ claim.reads)
    if isolated @ claim.pieces > allowance + 2 * math.sqrt(clump * allowance):
        return found
    if isolated @ claim.pieces < allowance / 2:
        return replace(found, verdict="relative")
    return replace(found, verdict="undetermined", doubt="mixture")


def _molecules(claim: Claim, shares: Values) -> float:
    """Reads that together are half as long as the genome are enough, however few they are."""
    stretch = min(_BASES_PER_READ, claim.length / (2 * MIN_READS))
    return float(shares @ (claim.reads + claim.bases / stretch))


def _finding(reads: Reads, claim: Claim, weights: Values, near: Values, line: float) -> Finding:
    """The verdict on one genome of a mixture. It is present if it is clearly within `line`."""
    members = claim.shares * near
    even = members * even_shares(reads.windows, members * claim.reads)
    divergence = reads.divergence(weights * near)
    depth = float(even @ claim.bases) / claim.length
    spread = breadth(reads.windows, even * claim.reads, depth, members)
    different = np.minimum(np.bincount(reads.windows, members * claim.is_telling), 1).sum()
    found = Finding("undetermined", None, members, even, False, divergence, spread)
    if _molecules(claim, members * claim.is_telling) < MIN_READS or different < 0.7 * MIN_READS:
        return Finding("undetermined", "few_reads", members, even)
    if divergence.low > SPECIES_LINE or spread < _NARROW:
        return replace(found, verdict="relative")
    if divergence.high >= SPECIES_LINE:
        unsure = np.average(reads.errors[:, 2] - reads.errors[:, 0], weights=weights * near)
        return replace(found, doubt="read_errors" if unsure > 0.02 else "borderline")
    if divergence.high >= line:
        return replace(found, doubt="mixture" if divergence.low < line else "borderline")
    return (
        replace(found, verdict="present")
        if spread >= MIN_BREADTH
        else replace(found, doubt="uneven")
    )
