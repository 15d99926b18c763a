"""Encoded sequences, end to end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from seqbits.sequences.chunks import Records
from seqbits_common.jit.encoding import UNKNOWN, Codes, encode
from seqbits_motif.discovery.sequences.randomness import Randomness
from seqbits_motif.kernels.discovery.packed import count_known, count_pairs, gather
from seqbits_motif.kernels.discovery.shuffling import shuffle
from seqbits_motif.matrices.background import Background, from_counts, of_strands

Indices = NDArray[np.int64]


def _offsets(lengths: Indices) -> Indices:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


@dataclass(frozen=True, eq=False)
class SequenceSet:
    codes: Codes
    offsets: Indices
    """[sequences + 1]"""

    @staticmethod
    def joined(parts: Sequence["SequenceSet"]) -> "SequenceSet":
        codes = np.concatenate([np.empty(0, np.uint8), *(part.codes for part in parts)])
        lengths = np.concatenate([np.empty(0, np.int64), *(part.lengths for part in parts)])
        return SequenceSet(codes, _offsets(lengths))

    @staticmethod
    def encoded(records: Records, mask_lowercase: bool) -> "SequenceSet":
        codes = encode(records.bases)
        if mask_lowercase:
            codes[np.frombuffer(records.bases, np.uint8) >= ord("a")] = UNKNOWN
        return SequenceSet(codes, records.offsets)

    def __len__(self) -> int:
        return self.offsets.size - 1

    @cached_property
    def lengths(self) -> Indices:
        return np.diff(self.offsets)

    @cached_property
    def known(self) -> Indices:
        """How many A, C, G and T each sequence has."""
        return count_known(self.codes, self.offsets)

    @cached_property
    def pairs(self) -> NDArray[np.float64]:
        """[5, 4]: how often each base follows each code."""
        pairs = np.empty((UNKNOWN + 1, UNKNOWN + 1))
        count_pairs(self.codes, pairs)
        return pairs[:, :UNKNOWN]

    def background(self, strands: int) -> Background:
        """The composition that a scan of these sequences would use."""
        return of_strands(from_counts(self.pairs.sum(axis=0)), strands)

    def take(self, indices: Indices) -> "SequenceSet":
        offsets = _offsets(self.lengths[indices])
        return SequenceSet(gather(self.codes, self.offsets[indices], offsets), offsets)

    def part(self, first: int, last: int) -> "SequenceSet":
        """A range of sequences, which shares its codes with this set."""
        offsets = self.offsets[first : last + 1]
        return SequenceSet(self.codes[offsets[0] : offsets[-1]], offsets - offsets[0])

    def ranges(self, bases: int) -> Iterator[tuple[int, int]]:
        """Split into ranges of about `bases` bases, allowing a few more for each sequence."""
        costs = self.offsets[:-1] + 32 * np.arange(len(self))
        firsts = np.unique(costs // bases, return_index=True)[1]
        return pairwise([*firsts.tolist(), len(self)])

    def sample(self, bases: int, least: int, randomness: Randomness) -> "SequenceSet":
        """The sequences in random order: about `bases` bases, but `least` sequences or more."""
        order = randomness.order(len(self))
        enough = int(np.cumsum(self.lengths[order]).searchsorted(bases)) + 1
        return self.take(order[: max(enough, least)])

    def with_at_least(self, known: int) -> "SequenceSet":
        """The sequences that have at least this many A, C, G and T."""
        kept = np.flatnonzero(self.known >= known)
        return self if kept.size == len(self) else self.take(kept)

    def shuffled(self, randomness: Randomness) -> "SequenceSet":
        """A dinucleotide shuffle of each sequence. Unknown bases stay in place."""
        codes = np.empty_like(self.codes)
        shuffle(self.codes, self.offsets, randomness.stream(), codes)
        return SequenceSet(codes, self.offsets)

    def cut_like(self, model: "SequenceSet") -> "SequenceSet":
        """Cut each sequence that is longer than any of `model`'s to about their mean length."""
        longest, usual = model.lengths.max(), model.lengths.mean()
        pieces = np.where(self.lengths > longest, np.rint(self.lengths / usual), 1).astype(np.int64)
        owners = np.repeat(np.arange(len(self)), pieces)
        numbers = np.arange(owners.size) - _offsets(pieces)[owners]
        starts = self.offsets[owners] + numbers * self.lengths[owners] // pieces[owners]
        return SequenceSet(self.codes, np.append(starts, self.codes.size))
