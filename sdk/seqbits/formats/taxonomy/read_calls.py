"""`reads.tsv`, the one table with millions of rows."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from seqbits.formats.tables.delimited import inert
from seqbits.results.samples import REASONS, ReadCalls
from seqbits.sequences.texts import Texts
from seqbits.taxa import Taxon

COLUMNS = ("read_id", "taxid", "rank", "name", "confidence", "reason")

_CONFIDENCE_STEPS = 1000
_ENDINGS = (_CONFIDENCE_STEPS + 1) * len(REASONS)


class ReadCallsWriter:
    """A row is three pieces: the read's name, its taxon, and its confidence and reason.

    The last two come from tables that are formatted once.
    """

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._taxids = np.empty(0, np.int32)
        self._pieces = Texts.of([])
        stream.write(("\t".join(COLUMNS) + "\n").encode())

    def write(self, calls: ReadCalls) -> None:
        if not self._pieces:
            taxa = sorted(calls.taxa.values())
            self._taxids = np.array([taxon.taxid for taxon in taxa], np.int32)
            self._pieces = Texts.of([*_endings(), *map(_taxon_cells, taxa)])
        names = _name_cells(calls.packed_names)
        steps = np.rint(calls.confidences * _CONFIDENCE_STEPS).astype(np.int64)
        rows = [
            len(self._pieces) + np.arange(len(names)),
            _ENDINGS + self._taxids.searchsorted(calls.taxids),
            steps * len(REASONS) + calls.reasons,
        ]
        pieces = Texts.join([self._pieces, names])
        self._stream.write(pieces.take(np.column_stack(rows).ravel()).data)


def as_cells(texts: Iterable[str]) -> list[str]:
    """Text as `write_table` would write it."""
    return [
        '"{}"'.format(text.replace('"', '""')) if '"' in text else text
        for text in map(inert, texts)
    ]


def _name_cells(names: Texts) -> Texts:
    """Nearly always, that is the names as they are."""
    initials = names.letters[names.starts].tobytes()
    return names if initials.isalnum() and b'"' not in names.data else Texts.of(as_cells(names))


def _taxon_cells(taxon: Taxon) -> str:
    rank, name = as_cells([taxon.rank, taxon.name])
    return f"\t{taxon.taxid}\t{rank}\t{name}"


def _endings() -> list[str]:
    confidences = (f"{steps / _CONFIDENCE_STEPS:.3f}" for steps in range(_CONFIDENCE_STEPS + 1))
    return [f"\t{confidence}\t{reason}\n" for confidence in confidences for reason in REASONS]
