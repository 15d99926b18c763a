"""Whether more input sequences have a site than their shuffles, or than the control.

A control seldom has the input's lengths and composition, and both change how many sequences have
a site. So the null hypothesis is that sites beyond what each set's own shuffles show fall at one
rate per base in both sets. That gives the odds ratio for Fisher's test, which is 1 for sets alike.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_motif.discovery.kernels.fisher import log_fisher
from seqbits_motif.discovery.sequence_set import SequenceSet

Values = NDArray[np.float64]

_LENGTH_QUANTILES = 16
_NEWTON_STEPS = 8
_TINY = 1e-12


class Tally(NamedTuple):
    """For each of some thresholds, how many sequences of one set have a site."""

    hits: NDArray[np.int64]
    shuffled_hits: NDArray[np.int64]
    """In all the shuffled copies of the set."""
    sequences: int
    copies: int
    lengths: Values
    """Quantiles of the sequences' known bases."""

    @property
    def share(self) -> Values:
        return self.hits / self.sequences

    @property
    def chance(self) -> Values:
        """The share of the shuffles that have a site."""
        return self.shuffled_hits / (self.copies * self.sequences)

    def share_given(self, rate: Values) -> tuple[Values, Values]:
        """The share with a site if each base added so many to chance, and its slope in the rate."""
        spared = (1 - self.chance[:, None]) * np.exp(-rate[:, None] * self.lengths)
        return 1 - spared.mean(axis=1), (spared * self.lengths).mean(axis=1)


def length_quantiles(sequences: SequenceSet) -> Values:
    ranks = (np.arange(_LENGTH_QUANTILES) + 0.5) * len(sequences) / _LENGTH_QUANTILES
    return np.sort(sequences.known)[ranks.astype(np.int64)].astype(np.float64)


@dataclass(frozen=True)
class Contrast:
    """With a control, a motif must beat both it and the shuffles, so the weaker result counts."""

    input: Tally
    control: Tally | None

    def log_pvalues(self) -> Values:
        ours = self.input
        even = np.ones(ours.hits.size)
        shuffles = ours.copies * ours.sequences
        log_pvalues = log_fisher(ours.hits, ours.sequences, ours.shuffled_hits, shuffles, even)
        return np.maximum(log_pvalues, self.control_log_pvalues())

    def control_log_pvalues(self) -> Values:
        ours, control = self.input, self.control
        if control is None:
            return np.full(ours.hits.size, -np.inf)
        odds = self._null_odds(control)
        log_pvalues = log_fisher(ours.hits, ours.sequences, control.hits, control.sequences, odds)
        # The odds come from a few shuffles. Their noise adds to the variance, and log p ∝ z².
        noise = sum(s.chance / (s.copies * s.sequences) for s in (ours, control))
        variance = sum(np.maximum(s.chance, s.share) / s.sequences for s in (ours, control))
        inflation: Values = 1 + noise / np.maximum(variance, _TINY)
        return log_pvalues / inflation

    def separations(self) -> Values:
        """A z-score that ranks as the p-value does, and is much quicker."""
        ours, control = self.input, self.control
        separations = _z_score(ours, ours.chance, ours.copies * ours.sequences)
        if control is None:
            return separations
        return np.minimum(separations, _z_score(ours, self._like_input(control), control.sequences))

    def expected_hits(self) -> Values:
        """The input sequences that would have a site by the shuffles or by the control."""
        share = self.input.chance
        if self.control is not None:
            share = np.maximum(share, self._like_input(self.control))
        return share * self.input.sequences

    def _like_input(self, control: Tally) -> Values:
        """The control's share, had it the input's lengths and composition."""
        weighted = control.hits * self._null_odds(control)
        return weighted / (weighted + control.sequences - control.hits)

    def _null_odds(self, control: Tally) -> Values:
        sets = (self.input, control)
        # Half a site more keeps the ratio defined where no sequence has one.
        wanted = (
            np.minimum(self.input.hits + control.hits, sum(s.sequences for s in sets) - 1) + 0.5
        )
        rate = np.zeros(wanted.size)
        for _ in range(_NEWTON_STEPS):
            shares, slopes = np.stack([s.share_given(rate) for s in sets], axis=1)
            sizes = np.array([[s.sequences] for s in sets])
            step = (wanted - (sizes * shares).sum(axis=0)) / ((sizes * slopes).sum(axis=0) + _TINY)
            rate = np.maximum(rate + step, 0)
        ours, theirs = (np.clip(s.share_given(rate)[0], _TINY, 1 - _TINY) for s in sets)
        odds: Values = ours / (1 - ours) * (1 - theirs) / theirs
        return odds


def _z_score(ours: Tally, other_share: Values, others: int) -> Values:
    """The angles of two shares differ with a variance that depends only on the sets' sizes.

    Both shares are moved in by one site, so that a handful of perfect matches cannot win.
    """
    angles = (
        np.arcsin(np.sqrt((share * ours.sequences + 1) / (ours.sequences + 2)))
        for share in (ours.share, other_share)
    )
    z_scores: Values = 2 * np.subtract(*angles) / np.sqrt(1 / ours.sequences + 1 / others)
    return z_scores
