"""From a genome's divergence to the verdict on its species."""

import math
from typing import NamedTuple

import numpy as np

from seqbits.results.samples import Verdict
from seqbits_classify.sample.community import Explanation
from seqbits_classify.sample.mixture import Evidence, Values
from seqbits_classify.sample.pileup import Consensus
from seqbits_classify.sample.settings import DEVIATIONS, ModelSettings

MIN_LENGTH = 50
"""Shorter reads hit only where they happen to match, and so look more alike than they are."""


class Divergence(NamedTuple):
    """One less the average nucleotide identity, with its 95% interval."""

    low: float
    likely: float
    high: float

    @classmethod
    def around(cls, likely: float, error: float, unsure: float = 0.0) -> "Divergence":
        """`unsure` is how much more it could be if the reads had the fewest errors that they may."""
        margin = DEVIATIONS * error
        ends = likely - math.hypot(margin, unsure), likely, likely + unsure + margin
        return cls(*(max(float(value), 0.0) for value in ends))


def from_reads(
    evidence: Evidence, members: Values, is_cell: bool, settings: ModelSettings
) -> Divergence:
    """The mean of a genome's reads. One that was unlikely to be seen stands for those that were not."""
    weights = members * evidence.depths / evidence.chances
    weights /= weights.sum()
    mean = float(weights @ evidence.divergences)
    # A handful of reads may happen not to vary at all.
    expected = (settings.dispersion + 1 / evidence.sites) * (
        max(mean, 0) + evidence.errors + settings.stray
    )
    # Reads that overlap share their part of the genome, and so their variation.
    variance = np.square(weights) @ (expected * np.maximum(evidence.heights / evidence.weights, 1))
    remoteness = settings.remoteness(mean) * is_cell
    error = math.hypot(math.sqrt(variance), settings.hidden_error * remoteness)
    unsure = float(weights @ (evidence.errors - evidence.sure_errors))
    return Divergence.around(mean + settings.hidden * remoteness, error, unsure)


def from_consensus(
    consensus: Consensus, length: int, is_cell: bool, settings: ModelSettings
) -> Divergence:
    """What the consensus lacks of a cell's divergence lies in the genes that have no consensus."""
    uncalled = max(1 - consensus.called / length, 0)
    remoteness = settings.remoteness(consensus.divergence) * is_cell
    sampling = math.hypot(consensus.standard_error * math.sqrt(uncalled), 1 / consensus.called)
    error = math.hypot(sampling, settings.hidden_error * remoteness)
    return Divergence.around(consensus.divergence + settings.hidden_error * remoteness, error)


def is_twin(
    explanation: Explanation, other: Evidence, pieces: int, settings: ModelSettings
) -> bool:
    """Whether a genome is within the species line of another species too, and not clearly farther."""
    own, genome = explanation.evidence, explanation.genomes[0]
    theirs = np.full(pieces, np.nan)
    theirs[other.pieces] = np.where(other.depths > 0, other.divergences, np.nan)
    shared = np.flatnonzero(~np.isnan(theirs[own.pieces]))
    weights, far = (genome.even * own.depths)[shared], theirs[own.pieces[shared]]
    if weights.sum() < genome.depth * 2 / 3:
        return False
    weights /= weights.sum()
    # The same reads are compared with both, so their errors and their genes play no part.
    gaps = far - own.divergences[shared]
    gap, hidden = weights @ gaps, settings.hidden_error * settings.remoteness(genome.divergence)
    error = math.hypot(*weights * (gaps - gap), hidden)
    return bool(weights @ far < settings.species_line and gap <= DEVIATIONS * error)


def verdict_on(
    divergence: Divergence, may_hide_a_strain: bool, settings: ModelSettings
) -> tuple[Verdict, str | None]:
    """The verdict by divergence alone, and the doubt if there is one."""
    if divergence.high < settings.species_line:
        return "present", None
    if may_hide_a_strain:
        return "undetermined", "mixture"
    if divergence.low > settings.species_line:
        return "relative", None
    is_noisy = divergence.high - divergence.low > settings.transfer_range
    is_lopsided = divergence.high - divergence.likely > 1.1 * (divergence.likely - divergence.low)
    return "undetermined", "read_errors" if is_noisy and is_lopsided else "borderline"
