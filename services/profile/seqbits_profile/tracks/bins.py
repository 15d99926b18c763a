"""The smoothed track. Bins are numbered across all records, and smoothed a span at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seqbits_profile.kernels.smoothing import TERMS, Positions, Raw, SmoothingWindows, smooth

# These keep a span's message far below 4 MiB, and its work to a few milliseconds.
_SPAN_BINS = 1 << 16
_SPAN_BASES = 1 << 20
_SPAN_RECORDS = 512


@dataclass(frozen=True)
class Span:
    bins: range
    finished: range
    """The records that end in this span."""
    reach: int
    """The raw profile must be final up to this position before the span can be smoothed."""


@dataclass(frozen=True)
class Bins:
    """Columns of consecutive bins, with positions counted in each one's record."""

    records: Positions
    starts: Positions
    ends: Positions
    bits: NDArray[np.float32]


class Smoother:
    def __init__(self, offsets: Positions, window: int, step: int) -> None:
        self._offsets, self._half, self._step = offsets, window // 2, step
        self._first_bins = np.concatenate([[0], np.cumsum(-(-np.diff(offsets) // step))])
        period = max(window - 1, 1)
        angles = 2 * np.pi * np.arange(period) / period
        waves = [wave(turns * angles) for turns in (1, 2) for wave in (np.cos, np.sin)]
        self._waves = np.column_stack([np.ones(period), *waves])

    def spans(self) -> Iterator[Span]:
        records = len(self._offsets) - 1
        most_bins = min(_SPAN_BINS, _SPAN_BASES // self._step)
        start = record = 0
        while record < records:
            limit = min(record + _SPAN_RECORDS, records)
            stop = min(start + most_bins, int(self._first_bins[limit]))
            unfinished = min(int(np.searchsorted(self._first_bins, stop, "right")) - 1, limit)
            end = self._offsets[unfinished] + (stop - self._first_bins[unfinished]) * self._step
            reach = int(min(end + self._half, self._offsets[-1]))
            yield Span(range(start, stop), range(record, unfinished), reach)
            start, record = stop, unfinished

    def bins(self, raw: Raw, span: Span) -> Bins:
        numbers = np.arange(span.bins.start, span.bins.stop)
        nearby = self._first_bins[span.finished.start : span.finished.stop + 1]
        counts = np.diff(nearby.clip(min=span.bins.start), append=span.bins.stop)
        records = np.repeat(span.finished.start + np.arange(len(nearby)), counts)
        origins, limits = self._offsets[records], self._offsets[records + 1]
        starts = (numbers - self._first_bins[records]) * self._step
        ends = np.minimum(starts + self._step, limits - origins)
        middles = origins + (starts + ends) // 2
        windows = SmoothingWindows(
            np.maximum(middles - self._half, origins),
            middles,
            np.minimum(middles + self._half + 1, limits),
        )
        bits = np.empty(len(numbers), np.float32)
        if len(bits):
            smooth(raw, windows, self._waves, np.empty((len(bits), TERMS), np.complex128), bits)
        return Bins(records, starts, ends, bits)
