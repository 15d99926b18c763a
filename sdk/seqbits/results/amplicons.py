"""Dereplicated amplicons, whose names say how many reads each stands for: `ASV1;size=120`.

Names are not sent to the service, so the client adds these reads to the service's totals.
"""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput
from seqbits.results.samples import REASONS, ReadCalls, Sample, with_abundances
from seqbits.sequences.texts import Texts
from seqbits.taxa import ROOT_TAXID

_SIZE = re.compile(r"(?:^|;)size=([^;]*)")
_MAX_DIGITS = 12


def sizes_in(names: Texts) -> NDArray[np.int64]:
    """Return the size in each name, or 1 if it has none."""
    if b"size=" not in names.data:
        return np.ones(len(names), np.int64)
    return np.fromiter(map(_size, names), np.int64, len(names))


def _size(name: str) -> int:
    if not (match := _SIZE.search(name)):
        return 1
    if not re.fullmatch(f"[0-9]{{1,{_MAX_DIGITS}}}", match[1]) or not int(match[1]):
        raise InvalidInput(f"{name[:100]}: its size must be a whole number of reads, from 1 up")
    return int(match[1])


class Copies:
    """The reads that sequences stand for, beyond the one that the service counted for each."""

    def __init__(self) -> None:
        self._of_taxon: Counter[int] = Counter()
        self._bases_of_taxon: Counter[int] = Counter()
        self._of_reason: Counter[str] = Counter()

    def add(self, calls: ReadCalls) -> None:
        more = sizes_in(calls.packed_names) - 1
        columns = calls.taxids, calls.reasons, calls.lengths.sum(axis=1), more
        rows = zip(*(column[more > 0].tolist() for column in columns), strict=True)
        for taxid, reason, length, copies in rows:
            self._bases_of_taxon[taxid] += copies * length
            self._of_taxon[taxid] += copies
            self._of_reason[REASONS[reason]] += copies

    def counted_in(self, sample: Sample) -> Sample:
        if not self._of_taxon:
            return sample
        called = {taxid: copies for taxid, copies in self._of_taxon.items() if taxid}
        in_clade = Counter({ROOT_TAXID: sum(called.values())})
        for taxid, copies in called.items():
            in_clade.update({taxon.taxid: copies for taxon in sample.lineage(taxid)})
        rows = [
            replace(
                row,
                reads=row.reads + self._of_taxon[row.taxon.taxid],
                bases=row.bases + self._bases_of_taxon[row.taxon.taxid],
            )
            for row in sample.abundances
        ]
        bases = self._bases_of_taxon.total()
        reads = sample.reads + self._of_taxon.total()
        return replace(
            sample,
            counts={
                taxid: row._replace(
                    reads=row.reads + self._of_taxon[taxid],
                    clade_reads=row.clade_reads + in_clade[taxid],
                )
                for taxid, row in sample.counts.items()
            },
            abundances=with_abundances(rows),
            unknown_share=1 - sum(row.reads for row in rows) / reads,
            reads=reads,
            bases=sample.bases + bases,
            classified_bases=sample.classified_bases + bases - self._bases_of_taxon[0],
            classified=sample.classified + in_clade[ROOT_TAXID],
            reasons={name: n + self._of_reason[name] for name, n in sample.reasons.items()},
        )
