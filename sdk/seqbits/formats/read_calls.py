"""`reads.tsv`, the one table with millions of rows."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TextIO

import numpy as np

from seqbits.formats.tables import inert
from seqbits.samples import REASONS, ReadCalls
from seqbits.taxa import Taxon

COLUMNS = ("read_id", "taxid", "rank", "name", "confidence", "reason")

_CONFIDENCE_STEPS = 1000
_ENDINGS_KEPT = 1 << 16


class ReadCallsWriter:
    """Few rows differ in anything but the read's name, so the rest of each is formatted once."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._ending: Callable[[int], str] | None = None
        stream.write("\t".join(COLUMNS) + "\n")

    def write(self, calls: ReadCalls) -> None:
        self._ending = self._ending or _row_endings(calls.taxa)
        steps = np.rint(calls.confidences * _CONFIDENCE_STEPS).astype(np.int64)
        kinds = calls.taxids.astype(np.int64) * (_CONFIDENCE_STEPS + 1) + steps
        pieces = [""] * (2 * len(calls.names))
        pieces[::2] = as_cells(calls.names)
        pieces[1::2] = map(self._ending, (kinds * len(REASONS) + calls.reasons).tolist())
        self._stream.write("".join(pieces))


def _row_endings(taxa: Mapping[int, Taxon]) -> Callable[[int], str]:
    @lru_cache(_ENDINGS_KEPT)
    def ending(kind: int) -> str:
        call, reason = divmod(kind, len(REASONS))
        taxid, steps = divmod(call, _CONFIDENCE_STEPS + 1)
        rank, name = as_cells([taxa[taxid].rank, taxa[taxid].name])
        return f"\t{taxid}\t{rank}\t{name}\t{steps / _CONFIDENCE_STEPS:.3f}\t{REASONS[reason]}\n"

    return ending


def as_cells(texts: list[str]) -> list[str]:
    """Text as `write_table` would write it. Nearly always, that is as it is."""
    lines = "\n" + "\n".join(texts)
    if '"' not in lines and not any(mark in lines and f"\n{mark}" in lines for mark in "=@+-"):
        return texts
    return [
        '"{}"'.format(text.replace('"', '""')) if '"' in text else text
        for text in map(inert, texts)
    ]
