"""Frequency vectors of strand-invariant k-mers, from a stream of any length."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.parameters.classify import KmerParameters
from seqbits.sequences import Chunk
from seqbits_classify.blocks import RECORD_START
from seqbits_classify.features import Numbers, feature_count, vocabulary
from seqbits_common.jit.encoding import Codes, encode
from seqbits_common.serving.work import Work


class Vector(NamedTuple):
    name: str
    """Empty for all records together."""
    kmers: NDArray[np.int32]
    counts: Numbers


class _Piece(NamedTuple):
    name: str | None
    """Set where a vector starts."""
    codes: Codes


def counting_memory(k: int) -> int:
    return (4 << 2 * k) + 32 * feature_count(k)


def count_kmers(
    chunks: Iterable[Chunk], parameters: KmerParameters, work: Work
) -> Iterator[Vector | None]:
    """The vectors in order, and None for each second without one."""
    words = vocabulary(parameters.k)
    totals = np.zeros(words.kmers.size, np.int64)
    seen: list[Numbers] = []
    name = None

    def record_vector(name: str) -> Vector:
        # Only the features that were seen, or many small records would cost a whole vector each.
        features = np.sort(np.concatenate(seen))
        vector = Vector(name, words.kmers[features], totals[features])
        totals[features] = 0
        seen.clear()
        return vector

    pieces = _pieces(chunks, parameters)
    for counted in work.map(lambda piece: (piece.name, *words.occurring(piece.codes)), pieces):
        if counted is None:
            yield None
            continue
        starting, features, counts = counted
        if starting is not None:
            if name is not None:
                yield record_vector(name)
            name = starting
        seen.append(features[totals[features] == 0])
        totals[features] += counts
    if not parameters.each_record:
        yield Vector("", words.kmers, totals)
    elif name is not None:
        yield record_vector(name)


def _pieces(chunks: Iterable[Chunk], parameters: KmerParameters) -> Iterator[_Piece]:
    """Runs of codes, each led by the end of the last, so that every window is in exactly one."""
    tail = np.empty(0, np.uint8)
    for chunk in chunks:
        codes = np.concatenate([tail, np.insert(encode(chunk.bases), chunk.starts, RECORD_START)])
        starts = np.flatnonzero(codes[tail.size :] == RECORD_START) + tail.size
        cuts = starts.tolist() if parameters.each_record else []
        for name, (start, stop) in zip([None, *chunk.names], pairwise([0, *cuts, codes.size])):  # noqa: B905
            yield _Piece(name, codes[start:stop])
        tail = codes[max(codes.size - parameters.k + 1, 0) :]
