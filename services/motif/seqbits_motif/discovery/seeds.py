"""The words that chains start from: those most enriched over what is expected."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.parameters.discovery import DiscoverParameters
from seqbits_common.jit.encoding import UNKNOWN
from seqbits_motif.discovery.kernels.words import (
    DYADS,
    GAPS,
    OCTAMERS,
    WORDS,
    count_words,
    most_enriched,
)
from seqbits_motif.discovery.sequence_set import SequenceSet

Expected = NDArray[np.float32]
"""[WORDS]"""


class Seed(NamedTuple):
    pattern: NDArray[np.int64]
    """Base codes, with `UNKNOWN` for any base."""
    occurrences: int


def expected_words(model: SequenceSet, foils: Sequence[SequenceSet]) -> Expected:
    """How often each word would occur in `model`, at its rate in the foils."""
    counts = sum(count_words(foil.codes, foil.offsets) for foil in foils)
    scale = model.known.sum() / max(1, sum(foil.known.sum() for foil in foils))
    return np.asarray(counts * scale, np.float32)


def enriched_seeds(
    sequences: SequenceSet, expected: Expected, parameters: DiscoverParameters, count: int
) -> list[Seed]:
    """Up to `count` seeds: the best 8-mer, 6-mer and gapped dyad, then the next best of each."""
    strands = parameters.strand_count
    counts, partners = count_words(sequences.codes, sequences.offsets), _partners(strands)
    families = _families(strands, parameters.max_width)
    best = np.full((len(families), -(-count // len(families))), -1, np.int32)
    for words, row in zip(families, best, strict=True):
        most_enriched(counts, expected, words, partners, row)
    chosen = best.T[best.T >= 0][:count].tolist()
    return [Seed(_pattern(word), int(counts[[*{word, partners[word]}]].sum())) for word in chosen]


def _pattern(word: int) -> NDArray[np.int64]:
    if word < OCTAMERS:
        return word >> np.arange(14, -1, -2) & 3
    gap, dyad = divmod(word - OCTAMERS, DYADS)
    bases = dyad >> np.arange(10, -1, -2) & 3
    return np.concatenate([bases[:3], np.full(gap, UNKNOWN), bases[3:]])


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
