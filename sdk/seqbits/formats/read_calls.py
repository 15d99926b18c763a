"""`reads.tsv`, the one table with millions of rows."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import BinaryIO

import numpy as np

from seqbits.formats.tables import inert
from seqbits.samples import REASONS, ReadCalls
from seqbits.taxa import Taxon
from seqbits.texts import Texts

COLUMNS = ("read_id", "taxid", "rank", "name", "confidence", "reason")

_CONFIDENCE_STEPS = 1000
_ENDINGS_KEPT = 1 << 16


class ReadCallsWriter:
    """Few rows differ in anything but the read's name, so the rest of each is formatted once."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._ending: Callable[[int], bytes] | None = None
        stream.write(("\t".join(COLUMNS) + "\n").encode())

    def write(self, calls: ReadCalls) -> None:
        self._ending = self._ending or _row_endings(calls.taxa)
        steps = np.rint(calls.confidences * _CONFIDENCE_STEPS).astype(np.int64)
        kinds = calls.taxids.astype(np.int64) * (_CONFIDENCE_STEPS + 1) + steps
        kinds, kind_of_read = np.unique(kinds * len(REASONS) + calls.reasons, return_inverse=True)
        names = _name_cells(calls.packed_names)
        pieces = Texts.join([names, Texts.of_bytes(list(map(self._ending, kinds.tolist())))])
        rows = np.column_stack([np.arange(len(names)), len(names) + kind_of_read])
        self._stream.write(pieces.take(rows.ravel()).data)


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


def _row_endings(taxa: Mapping[int, Taxon]) -> Callable[[int], bytes]:
    @lru_cache(_ENDINGS_KEPT)
    def ending(kind: int) -> bytes:
        call, reason = divmod(kind, len(REASONS))
        taxid, steps = divmod(call, _CONFIDENCE_STEPS + 1)
        rank, name = as_cells([taxa[taxid].rank, taxa[taxid].name])
        confidence = steps / _CONFIDENCE_STEPS
        return f"\t{taxid}\t{rank}\t{name}\t{confidence:.3f}\t{REASONS[reason]}\n".encode()

    return ending
