"""Slices of one buffer, such as the sequence lines of a block of FASTQ, not yet copied out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Letters = NDArray[np.uint8]
Offsets = NDArray[np.int64]
Selection = slice | NDArray[np.intp] | NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Spans:
    """Span i is `letters[starts[i]:stops[i]]`.

    >>> Spans(np.frombuffer(b"seqbits", np.uint8), np.array([3, 0]), np.array([6, 1])).joined()
    array([ 98, 105, 116, 115], dtype=uint8)
    """

    letters: Letters
    starts: Offsets
    stops: Offsets

    @cached_property
    def lengths(self) -> Offsets:
        return self.stops - self.starts

    @cached_property
    def offsets(self) -> Offsets:
        """Where each span starts once they are joined, and where the last one ends."""
        return running_sums(self.lengths)

    def __len__(self) -> int:
        return self.starts.size

    def __getitem__(self, spans: Selection) -> "Spans":
        return Spans(self.letters, self.starts[spans], self.stops[spans])

    def joined(self) -> Letters:
        """The spans end to end. Spans that already lie so are not copied."""
        total = int(self.offsets[-1])
        if not total:
            return self.letters[:0]
        first = self.starts[0]
        if self.stops[-1] - first == total and np.array_equal(self.starts[1:], self.stops[:-1]):
            return self.letters[first : first + total]
        if total == len(self) * (longest := self.lengths.max()):
            return windows(self.letters, longest)[self.starts].view(np.uint8)
        joined = np.empty(total, np.uint8)
        self.copy_to(joined, self.offsets[:-1])
        return joined

    def copy_to(self, target: Letters, places: Offsets) -> None:
        """Copy span i to `target[places[i]:]`.

        numpy is fast only at copying items of one width. So a span is copied as two overlapping
        pieces, its start and its end, and one width serves all spans of up to twice that length.
        """
        starts, lengths = self.starts, self.lengths
        while lengths.size:
            longest = lengths.max()
            width = max(lengths.min(), (longest + 1) // 2)
            if not width:
                return
            now: Selection = slice(None) if width == lengths.min() else lengths >= width
            source, sink = windows(self.letters, width), windows(target, width)
            sink[places[now]] = source[starts[now]]
            if longest > width:
                rest = lengths[now] - width
                sink[places[now] + rest] = source[starts[now] + rest]
            if isinstance(now, slice):
                return
            starts, lengths, places = starts[~now], lengths[~now], places[~now]


def running_sums(lengths: Offsets) -> Offsets:
    sums = np.zeros(lengths.size + 1, np.int64)
    np.cumsum(lengths, out=sums[1:])
    return sums


def windows(letters: Letters, width: int) -> NDArray[np.void]:
    """Item i is `letters[i:i + width]`, without a copy."""
    return np.ndarray(letters.size - width + 1, f"V{width}", letters, strides=(1,))
