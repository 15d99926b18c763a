"""Where in its sequence a motif's site tends to lie, as at a summit or before a start site.

The sampler takes this as a prior, and so does every later choice of a best window. A motif that is
too weak to stand out from a whole sequence can then still stand out at its usual place.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from seqbits_motif.kernels.discovery.gibbs import NO_SITE, Sites
from seqbits_motif.kernels.discovery.strands import STEPS_PER_NAT, Strands, spread_preference

Anchor = Literal["centre", "end"]
"""Sequences of different lengths are aligned by their centre if peaks, or end if promoters."""
Values = NDArray[np.float64]

_RADII = (1, 3, 8, 20, 50)
"""The smoothing windows that are tried reach this far to each side."""
_UNIFORM_SHARE = 0.05
_UNIFORM_SITES = 5
"""The prior is mixed with a uniform one, which counts as that share of the sites and this many."""
_MIN_GAIN = 5.0
"""The nats by which a prior must predict left-out sites better than a uniform one."""
_SUMMIT_SPREAD, _OFF_CENTRE = 25, 0.15
"""The standard deviation of sites around a summit, and the share that lie anywhere."""
_REACH = 1000
"""Positions further than this from the anchor are not told apart."""


@dataclass(frozen=True, eq=False)
class Preference:
    anchor: Anchor
    table: NDArray[np.int16]
    """[strands, offsets]: the log prior of each start against a uniform one, in steps."""
    zero: int
    """The anchor's offset in the table."""
    gain: float
    """The log likelihood ratio of the sites' positions, each predicted from the others."""

    def shifted(self, columns: int) -> Self:
        """For the same motif without its first few columns."""
        return replace(self, zero=self.zero - columns)


def with_preference(strands: Strands, preference: Preference | None) -> Strands:
    if preference is None:
        return strands
    anchors = _anchors(preference.anchor, strands.lengths, len(preference.table))
    preferring = strands._replace(preference=np.zeros(strands.codes.size, np.int16))
    spread_preference(preference.table, preference.zero - anchors, preferring)
    return preferring


def central_preference(lengths: NDArray[np.int64], width: int, strand_count: int) -> Preference:
    """What is usual for ChIP peaks: a bell around the centre, on a floor."""
    length = int(lengths.mean())
    zero = min(length // 2, _REACH) + 1
    distances = np.arange(-zero, zero) + width / 2
    bell = np.exp(-0.5 * (distances / min(length / 6, _SUMMIT_SPREAD)) ** 2)
    ratios = (1 - _OFF_CENTRE) * bell / max(bell.mean(), 1e-9) + _OFF_CENTRE
    table = np.rint(np.log(ratios) * STEPS_PER_NAT).astype(np.int16)
    return Preference("centre", np.tile(table, (strand_count, 1)), zero, gain=0.0)


def fit_preference(
    strands: Strands, sites: Sites, width: int, strand_count: int
) -> Preference | None:
    """The smoothed histogram that best predicts each site from the others, if any beats uniform."""
    sequences = np.flatnonzero(sites != NO_SITE)
    if sequences.size < _UNIFORM_SITES:
        return None
    lengths = strands.lengths[sequences]
    reverse, starts = np.divmod(sites[sequences] - strands.starts[sequences], lengths + 1)
    anchors: list[Anchor] = ["centre", "end"] if np.ptp(lengths) else ["centre"]
    fits = []
    for anchor in anchors:
        histogram = _Histogram.of(anchor, lengths, reverse, starts, width, strand_count)
        # Sites around a summit lie alike on both strands, and those of a promoter on only one.
        for pooled in {False, strand_count == 2 and anchor == "centre"}:
            fits.append(histogram.smoothed(anchor, pooled=pooled))
    best = max(fits, key=lambda fit: fit.gain)
    return best if best.gain >= _MIN_GAIN else None


def _anchors(anchor: Anchor, lengths: NDArray[np.int64], strand_count: int) -> NDArray[np.int64]:
    """[sequences, strands]: the anchor's position along each strand."""
    both = (lengths // 2, lengths // 2) if anchor == "centre" else (lengths, 0 * lengths)
    return np.stack(both[:strand_count], axis=1)


class _Histogram(NamedTuple):
    """[strands, offsets]: the sites that start at each offset, and how many would if uniform."""

    observed: Values
    expected: Values
    zero: int

    @classmethod
    def of(
        cls,
        anchor: Anchor,
        lengths: NDArray[np.int64],
        reverse: NDArray[np.int64],
        starts: NDArray[np.int64],
        width: int,
        strand_count: int,
    ) -> Self:
        anchors = _anchors(anchor, lengths, strand_count)
        zero = min(int(anchors.max()), _REACH)
        size = zero + min(int((lengths[:, None] - anchors).max()), _REACH) + 1
        firsts, windows = zero - anchors, (lengths - width + 1)[:, None]
        cells = np.clip(firsts[np.arange(starts.size), reverse] + starts, 0, size - 1)
        observed = np.bincount(reverse * size + cells, minlength=strand_count * size)
        # Each sequence spreads one site evenly over its windows, so the running total of the
        # expected sites is piecewise linear, and its slope changes where a sequence starts or ends.
        weights = 1 / (strand_count * windows[:, 0])
        expected = np.empty((strand_count, size))
        for row, first in zip(expected, firsts.T, strict=True):
            end = first + windows[:, 0]
            changes = (np.bincount(np.clip(at, 0, size), weights, size + 1) for at in (first, end))
            row[:] = np.subtract(*changes).cumsum()[:size].clip(0)
            row[0] += (np.maximum(-first, 0) * weights).sum()
            row[-1] += (np.maximum(end - size, 0) * weights).sum()
        return cls(observed.reshape(strand_count, size).astype(np.float64), expected, zero)

    def smoothed(self, anchor: Anchor, *, pooled: bool) -> Preference:
        """With the radius that predicts left-out sites best."""
        both = np.stack([self.observed, self.expected])
        both = both.sum(axis=1, keepdims=True) if pooled else both
        totals = np.cumulative_sum(both, axis=2, include_initial=True)
        offsets, radii = np.arange(both.shape[2]), np.array(_RADII)[:, None]
        ends, starts = np.minimum(offsets + radii + 1, offsets.size), np.maximum(offsets - radii, 0)
        observed, expected = totals[..., ends] - totals[..., starts]  # [strands, radii, offsets]
        uniform = _UNIFORM_SHARE + _UNIFORM_SITES / self.observed.sum()

        def log_ratios(sites: Values) -> Values:
            # Half a site more of each keeps the ratio near 1 where few sequences reach.
            logs: Values = np.log(((sites + 0.5) / (expected + 0.5) + uniform) / (1 + uniform))
            return logs

        gains = (both[0][:, None] * log_ratios(np.maximum(observed - 1, 0))).sum(axis=(0, 2))
        table = np.rint(log_ratios(observed)[:, gains.argmax()] * STEPS_PER_NAT).astype(np.int16)
        table = np.repeat(table, len(self.observed) // len(table), axis=0)
        return Preference(anchor, table, self.zero, float(gains.max()))
