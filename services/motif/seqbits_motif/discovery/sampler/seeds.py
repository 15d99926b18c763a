"""The words that chains start from: those most enriched over what is expected."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.parameters.discovery import DiscoverParameters
from seqbits_common.jit.encoding import UNKNOWN
from seqbits_motif.discovery.sequences.sequence_set import SequenceSet
from seqbits_motif.kernels.discovery.words import (
    DYADS,
    GAPS,
    OCTAMERS,
    WORDS,
    count_words,
    most_enriched,
)

Expected = NDArray[np.float32]
"""[WORDS]"""

_MISMATCH = 0.06
_COLUMNS = np.vstack([_MISMATCH + np.eye(4) * (1 - 4 * _MISMATCH), np.full(4, 0.25)])
"""The frequencies that stand for each base of a word, and for `UNKNOWN`."""


class Seed(NamedTuple):
    word: int
    occurrences: int

    @property
    def bases(self) -> list[int]:
        """With `UNKNOWN` for each base of a gap."""
        if self.word < OCTAMERS:
            return [self.word >> shift & 3 for shift in range(14, -1, -2)]
        gap, dyad = divmod(self.word - OCTAMERS, DYADS)
        bases = [dyad >> shift & 3 for shift in range(10, -1, -2)]
        return bases[:3] + [UNKNOWN] * gap + bases[3:]

    def copies_in(self, sequences: SequenceSet, strands: int) -> NDArray[np.int64]:
        """[sequences]: the copies of the word, without any that overlaps the one before."""
        forward, found = self.bases, []
        reverse = [base if base == UNKNOWN else 3 - base for base in reversed(forward)]
        for bases in (forward, reverse)[:strands]:
            starts = np.flatnonzero(sequences.codes[: 1 - len(bases)] == bases[0])
            for column, base in enumerate(bases):
                if base != UNKNOWN:
                    starts = starts[sequences.codes[starts + column] == base]
            found.append(starts)
        starts = np.sort(np.concatenate(found))
        records = sequences.offsets.searchsorted(starts, "right") - 1
        kept = np.diff(starts, prepend=-len(forward)) >= len(forward)
        kept &= starts + len(forward) <= sequences.offsets[records + 1]
        return np.bincount(records[kept], minlength=len(sequences))

    def frequencies(self, min_width: int, max_width: int) -> NDArray[np.float64]:
        """[width, 4]: the word with mismatches allowed, and uniform columns in gap and flanks."""
        bases = self.bases
        width = min(max(len(bases) + 2, min_width), max_width)
        padded = [UNKNOWN] * width + bases + [UNKNOWN] * width
        return _COLUMNS[padded[(width + len(bases)) // 2 :][:width]]


def expected_words(sequences: SequenceSet, nulls: Sequence[SequenceSet]) -> Expected:
    """How often each word would occur in `sequences`, at its rate in the null sets."""
    counts = sum(count_words(null.codes, null.offsets) for null in nulls)
    scale = sequences.known.sum() / max(1, sum(null.known.sum() for null in nulls))
    return np.asarray(counts * scale, np.float32)


def enriched_seeds(
    sequences: SequenceSet, expected: Expected, parameters: DiscoverParameters, count: int
) -> list[Seed]:
    """Up to `count` seeds: the best 8-mer, 6-mer and gapped dyad, then the next best of each."""
    strands = parameters.strand_count
    counts, partners = count_words(sequences.codes, sequences.offsets), _partners(strands)
    families = _families(strands, parameters.max_width)
    best = np.full((len(families), -(-count // len(families))), -1, np.int32)
    for family, row in zip(families, best, strict=True):
        most_enriched(counts, expected, family, partners, row)
    words = best.T[best.T >= 0][:count]
    occurrences = counts[words] + counts[partners[words]] * (partners[words] != words)
    return list(map(Seed, words.tolist(), occurrences.tolist()))


@cache
def _partners(strands: int) -> NDArray[np.int32]:
    """Each word's reverse complement, or on one strand the word itself."""
    if strands == 1:
        return np.arange(WORDS, dtype=np.int32)
    # With one axis for each base, transposing reverses every word, and flipping complements it.
    octamers, dyads = (np.flip(np.arange(4**k).reshape((4,) * k).T).ravel() for k in (8, 6))
    gapped = [OCTAMERS + gap * DYADS + dyads for gap in range(GAPS)]
    return np.concatenate([octamers, *gapped]).astype(np.int32)


@cache
def _families(strands: int, max_width: int) -> list[NDArray[np.int32]]:
    """One of each pair of partners. Dyads are left out where the motif could not span them."""
    words = np.flatnonzero(np.arange(WORDS) <= _partners(strands)).astype(np.int32)
    words = words[words < OCTAMERS + DYADS * max(1, max_width - 5)]
    families = np.split(words, words.searchsorted([OCTAMERS, OCTAMERS + DYADS]))
    return [family for family in families if family.size]
