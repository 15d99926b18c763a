"""`kmers.tsv`, which can have millions of rows."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.formats.tables import bulk_text
from seqbits.formats.tables.delimited import table_cell
from seqbits.parameters.classify import KmerParameters
from seqbits.results.samples import KmerVector

_COLUMNS = ("kmer", "reverse_complement", "count", "frequency")
_ROWS_AT_ONCE = 1 << 15
_WORD = 4
"""K-mers are turned into letters by looking up this many bases at a time."""


class _Rows(NamedTuple):
    """Consecutive rows of one record's k-mers; `lead` is its name cell, if there is one."""

    lead: bytes
    total: int
    codes: NDArray[np.int32]
    counts: NDArray[np.int64]


class KmerTableWriter:
    """Gathers rows across records, so that numpy formats tens of thousands at a time."""

    def __init__(self, stream: BinaryIO, options: KmerParameters) -> None:
        self._stream, self._k = stream, options.k
        self._waiting: list[_Rows] = []
        self._rows = 0
        stream.write("\t".join(("sequence",) * options.each_record + _COLUMNS).encode() + b"\n")

    def write(self, vector: KmerVector, total: int) -> None:
        lead = f"{table_cell(vector.name)}\t".encode() if vector.name else b""
        for start in range(0, vector.counts.size, _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            self._waiting.append(_Rows(lead, total, vector.codes[rows], vector.counts[rows]))
            self._rows += self._waiting[-1].codes.size
            if self._rows >= _ROWS_AT_ONCE:
                self.flush()

    def flush(self) -> None:
        if not self._waiting:
            return
        leads, totals, codes, counts = zip(*self._waiting, strict=True)
        sizes = [part.size for part in codes]
        kmers, others = _spelled(np.concatenate(codes), self._k)
        endings = _endings(np.concatenate(counts), totals, sizes)
        self._stream.write(bulk_text.join(np.repeat(leads, sizes), kmers, b"\t", others, endings))
        self._waiting, self._rows = [], 0


def _spelled(codes: NDArray[np.int32], k: int) -> tuple[bulk_text.Cells, bulk_text.Cells]:
    """Return the k-mers as letters, and their reverse complements."""
    kmers, others = [], []
    for done in range(0, k, _WORD):
        words, complements = _words(min(_WORD, k - done))
        last_bases = codes >> 2 * done & words.size - 1
        kmers.append(words.take(last_bases))
        others.append(complements.take(last_bases))
    return bulk_text.beside(*reversed(kmers)), bulk_text.beside(*others)


@cache
def _words(length: int) -> tuple[bulk_text.Cells, bulk_text.Cells]:
    words = [bytes(word) for word in product(b"ACGT", repeat=length)]
    return np.array(words), np.array([word[::-1] for word in reversed(words)])


def _endings(counts: NDArray[np.int64], totals: Sequence[int], sizes: list[int]) -> bulk_text.Cells:
    """Each row's count and frequency as text. Most values repeat, so each is formatted once."""
    distinct = list(dict.fromkeys(totals))
    numbers = {total: number for number, total in enumerate(distinct)}
    kinds = counts * len(distinct) + np.repeat([numbers[total] for total in totals], sizes)
    kinds, kind_of_row = np.unique(kinds, return_inverse=True)
    pairs = (divmod(kind, len(distinct)) for kind in kinds.tolist())
    texts = [f"\t{count}\t{count / max(distinct[total], 1)}\n" for count, total in pairs]
    return np.array(texts, "S").take(kind_of_row)
