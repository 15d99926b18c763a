"""Frequency vectors of strand-invariant k-mers, from a stream of any length."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from seqbits.parameters.classify import KmerParameters
from seqbits.results.samples import KMER_COUNT, KmerVector
from seqbits.results.tables import columns_with
from seqbits.sequences.chunks import Records
from seqbits_classify.kernels.kmers import add_kmers
from seqbits_classify.models.features import feature_count, vocabulary
from seqbits_classify.panel.blocks import marked_codes
from seqbits_common.jit.encoding import Codes
from seqbits_common.serving.admission.work import Work


class _Counts:
    def __init__(self, k: int) -> None:
        self._k = k
        self._totals = np.zeros(4**k, np.int64)
        self._seen, self._distinct = np.empty(feature_count(k), np.int32), 0

    def add(self, codes: Codes) -> None:
        self._distinct = add_kmers(codes, self._k, self._totals, self._seen, self._distinct)

    def vector(self, name: str, kmers: NDArray[np.int32]) -> KmerVector:
        columns = columns_with(KMER_COUNT, kmer=kmers, count=self._totals.take(kmers))
        return KmerVector(name, self._k, columns)

    def take(self, name: str) -> KmerVector:
        """Return the counts and clear only those, so a short record does not cost a whole table."""
        vector = self.vector(name, np.sort(self._seen[: self._distinct]))
        self._totals.put(vector.codes, 0)
        self._distinct = 0
        return vector


def counting_memory(k: int) -> int:
    return (12 << 2 * k) + 16 * feature_count(k)


def count_kmers(
    chunks: Iterable[Records], parameters: KmerParameters, work: Work
) -> Iterator[KmerVector]:
    """Yield a vector for each record in order, or one for the whole input."""
    work.report("Counting k-mers")
    counts, name = _Counts(parameters.k), None
    tail = np.empty(0, np.uint8)  # The end of the last chunk, for the windows that span the two.
    for chunk, marked in work.map(lambda chunk: (chunk, marked_codes(chunk)), chunks):
        codes = np.concatenate([tail, marked])
        starts = tail.size + chunk.starts + np.arange(chunk.starts.size)
        cuts = [*starts.tolist(), codes.size] if parameters.each_record else [codes.size]
        counts.add(codes[: cuts[0]])
        for record, (start, stop) in enumerate(pairwise(cuts)):
            if name is not None:
                yield counts.take(name)
            name = chunk.names[record]
            counts.add(codes[start:stop])
        tail = codes[max(codes.size - parameters.k + 1, 0) :]
    if not parameters.each_record:
        yield counts.vector("", vocabulary(parameters.k).kmers)
    elif name is not None:
        yield counts.take(name)
