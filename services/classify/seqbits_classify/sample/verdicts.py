"""Whether a species is in the sample, from the reads on it that no other genome explains."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.results.samples import Verdict
from seqbits_classify.sample.divergence import DISTANT, Divergence, Mixture, Reads
from seqbits_classify.sample.errors import DEVIATIONS

SPECIES_LINE = 0.05
"""The divergence within which a genome is of the species: an identity of 95%."""
MIN_READS = 10
"""Different ones. A contig counts as one more for each `_BASES_PER_READ`."""
TRANSFER = 0.08
"""The share of a genome that may be nearly identical to a sister species, by recombination."""
MIN_BREADTH = 0.65

_NARROW = 0.5
_FEW = 5
_FEWEST_WINDOWS = 7
_UNSURE_ERRORS = 0.02
_CLOSE = ("present", None), ("undetermined", "mixture")
_BASES_PER_READ = 100_000
_MOST_TRANSFERRED_READS = 200
"""More than this many pile up on the stretches that were transferred."""
_SISTER = 0.08
"""The divergence at which transfer has that share. It is in inverse proportion."""
_TAIL = 4.0
"""A genome at a divergence D has this share of reads that pass for one at d, times (d / D)²."""
_PILE_EDGES = 0.1
"""Where another genome's reads pile up, this share more of them stand alone."""
_USUAL_LIKENESS = 0.2
"""The least correlation, within a window, of being near that a relative by itself shows."""
_UNREMARKABLE = 0.6
"""Reads up to this share of what transfer allows are what it usually gives."""
_STRAYS = 0.3
"""The share of a genome that may be nearer to a sister species than to its own."""
_SELECTION = 0.02
"""How much nearer the reads that a species wins from a sister look than their genome is."""
_CLEAR_GAIN = 6.0
"""The log-likelihood by which two genomes must fit better than one."""
_OWN_DIVERGENCE = 0.07
_IMPORTED = 3.0
"""The more a genome has diverged, the more distant genes it has: this much for each unit."""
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
    unaligned: float
    """The other tiles and mates of its reads, which do not match it."""
    neighbours: float
    """The pieces of genomes that are near enough to have exchanged genes with this species."""
    length: int

    def molecules(self, shares: Values) -> float:
        """Reads that together are half as long as the genome are enough, however few they are."""
        stretch = min(_BASES_PER_READ, self.length / (2 * MIN_READS))
        return float(shares @ (self.reads + self.bases / stretch))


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
    evenness = reads.positions.even_shares(claim.shares * claim.reads)
    unjudged = Finding("undetermined", "few_reads", claim.shares, claim.shares * evenness)
    if claim.molecules(claim.shares) < MIN_READS:
        return unjudged
    if claim.molecules(claim.shares * claim.is_telling) < MIN_READS:
        return replace(unjudged, doubt="short_reads")
    # The higher a pile-up, the less evidence it is.
    return _Case(
        reads, claim, claim.shares * claim.pieces * evenness**2 * claim.is_telling
    ).finding()


@dataclass(frozen=True)
class _Case:
    reads: Reads
    claim: Claim
    weights: Values
    """How many of the sample's pieces each kept piece is evidence of."""

    def finding(self) -> Finding:
        """Take the reads for one genome's. If that leaves room for a nearer one, try two."""
        weights = self.weights
        one = self.reads.mixture(self._scale * weights, 0.04)
        whole = self._as_one_genome(one)
        is_own_genome = whole.verdict == "present" or weights.sum() > 2 * _STRAYS * self.claim.taken
        whole = replace(whole, is_own_genome=is_own_genome and whole.divergence is not None)
        two = self.reads.mixture(self._scale * weights, 0.01, 0.08)
        strain, *others = weights @ two.shares
        is_split = two.log_likelihood - one.log_likelihood > _CLEAR_GAIN
        if not is_split or two.divergences[0] > SPECIES_LINE:
            return whole
        # A strain has divergent genes of its own, though few that are as far as a sister's.
        is_own_tail = two.divergences[1] < _OWN_DIVERGENCE or others[0] < _OWN_DISTANT * strain
        if whole.verdict == "present" and is_own_tail:
            return whole
        relatives = zip(others, two.divergences[1:].clip(0.01), strict=True)
        nearest = self._genome(two.shares[:, 0], SPECIES_LINE - _SELECTION)
        nearest = self._unless_transferred(nearest, relatives, self._transferred)
        if nearest.verdict == "present":
            return replace(nearest, is_own_genome=True)
        if whole.verdict == "relative" and nearest.doubt == "mixture":
            return replace(whole, verdict="undetermined", doubt="mixture")
        return whole

    @property
    def _scale(self) -> float:
        """A kept piece is no more evidence than one read, however many it stands for."""
        return min(float(self.weights.sum() / np.square(self.weights).sum()), 1.0)

    @property
    def _transferred(self) -> float:
        return min(TRANSFER * self.claim.neighbours, _MOST_TRANSFERRED_READS)

    def _as_one_genome(self, one: Mixture) -> Finding:
        near, distant = one.shares.T
        weights, imported = self.weights, distant * self.claim.is_won
        most = min(_OWN_DISTANT / 5 + _IMPORTED * one.divergences[0], _OWN_DISTANT)
        if weights @ imported < most * (weights @ near) + _FEW / self._scale:
            near = near + imported
        own, rest = float(weights @ near), float(weights @ np.maximum(1 - near, 0))
        doubt = None
        if own * self._scale >= _FEW or own >= rest:
            strays = min(_STRAYS * self.claim.neighbours / own, 1.0)
            found = self._genome(near, SPECIES_LINE - _SELECTION * strays)
            found = self._unless_transferred(found, [(rest, DISTANT)], self._transferred / 2)
            if found.verdict == "present" or own >= rest:
                return found
            doubt = found.doubt
        # The near reads are a distant genome's conserved genes, or at least could be.
        found = self._genome(np.ones_like(near), 0.0)
        return replace(found, verdict="undetermined", doubt=doubt) if doubt == "mixture" else found

    def _genome(self, near: Values, line: float) -> Finding:
        """The verdict on one genome of a mixture. It is present if it is clearly within `line`."""
        reads, claim, members = self.reads, self.claim, self.claim.shares * near
        even = members * reads.positions.even_shares(members * claim.reads)
        telling = members * claim.is_telling
        different = np.minimum(reads.positions.sums(telling), 1).sum()
        if claim.molecules(telling) < MIN_READS or different < min(
            _FEWEST_WINDOWS, reads.positions.count / 2
        ):
            return Finding("undetermined", "few_reads", members, even)
        divergence = reads.divergence(self.weights * near)
        depth = float(even @ claim.bases) / claim.length
        spread = reads.positions.breadth(even * claim.reads, depth, members)
        found = Finding("undetermined", None, members, even, False, divergence, spread)
        if divergence.low > SPECIES_LINE or spread < _NARROW:
            return replace(found, verdict="relative")
        if divergence.high >= SPECIES_LINE:
            unsure = np.average(
                reads.errors[:, 2] - reads.errors[:, 0], weights=self.weights * near
            )
            return replace(found, doubt="read_errors" if unsure > _UNSURE_ERRORS else "borderline")
        if divergence.high >= line:
            return replace(found, doubt="mixture")
        return (
            replace(found, doubt="uneven")
            if spread < MIN_BREADTH
            else replace(found, verdict="present")
        )

    def _unless_transferred(
        self, found: Finding, relatives: Iterable[tuple[float, float]], allowance: float
    ) -> Finding:
        """A genome is present only if its reads outnumber those that others could have supplied.

        `relatives` has the pieces and the divergence of the other genomes on this species. The
        nearer one is to the genome in question, the more of its reads look like that genome's.
        """
        if not found.divergence or (found.verdict, found.doubt) not in _CLOSE:
            return found
        own, claim = max(found.divergence.likely, 0.01), self.claim
        tails = (
            n * (TRANSFER * _SISTER / theirs + _TAIL * (own / theirs) ** 2)
            for n, theirs in relatives
        )
        # Reads that cover the genome show that it is there, whatever else they hold.
        is_sparse = found.even @ claim.bases < claim.length / 2
        unaligned = claim.unaligned * is_sparse * TRANSFER * _SISTER / DISTANT
        allowance += float(sum(tails) + unaligned) * self._patchiness(found)
        isolated = found.even * self.reads.positions.even_shares(found.members * claim.reads)
        pieces = isolated @ claim.pieces
        piled = found.members @ claim.pieces - pieces
        if claim.taken:
            allowance += min(_PILE_EDGES * float(piled), _MOST_TRANSFERRED_READS / 2)
        if pieces > allowance + DEVIATIONS * math.sqrt(
            allowance * pieces / (isolated @ claim.reads)
        ):
            return found
        if pieces < _UNREMARKABLE * allowance:
            return replace(found, verdict="relative", doubt=None)
        return replace(found, verdict="undetermined", doubt="mixture")

    def _patchiness(self, found: Finding) -> float:
        """How much likelier than usual it is that the near reads are stretches of a relative.

        Two genomes lie over each other, so a window has near and far reads alike. A relative's
        near stretches fill their windows alone.
        """
        claim, positions = self.claim, self.reads.positions
        likeness, pairs = positions.likeness(found.members / claim.shares, claim.shares)
        margin = DEVIATIONS / math.sqrt(max(pairs, 1))
        # Mates, and the tiles of one read, are alike in any case.
        others = positions.sums(claim.pieces)[positions.windows] - 1
        same_read = np.minimum((claim.pieces / claim.reads - 1) / np.maximum(others, 1), 1)
        expected = same_read @ (others > 0) / max(np.count_nonzero(others > 0), 1)
        # Where the reads cannot show which it is, the doubt goes against the near genome.
        unsure = min((likeness + margin) / _USUAL_LIKENESS, 1.5 + expected)
        return float(max((likeness - margin - expected) / _USUAL_LIKENESS, unsure, 0.5))
