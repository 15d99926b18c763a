"""`reads.tsv`, the one table with millions of rows."""

import io
from typing import BinaryIO

import numpy as np

from seqbits.errors import InvalidInput
from seqbits.formats.sequences.lines import read_after
from seqbits.formats.tables.delimited import table_cell
from seqbits.results.samples import REASONS, ReadCalls
from seqbits.sequences.spans import Offsets, Spans, running_sums, windows
from seqbits.sequences.texts import Texts

COLUMNS = ("read_id", "taxid", "rank", "name", "confidence", "reason")

_CONFIDENCE_STEPS = 1000
_CONFIDENCES = np.array([b"%.3f" % (n / _CONFIDENCE_STEPS) for n in range(_CONFIDENCE_STEPS + 1)])
_LONGEST_HEADER = 1000
_TAXID_DIGITS = 10
_ROWS_AT_ONCE = 1 << 13
"""This many rows are formatted at once, so that their text stays in the cache."""


class ReadCallsWriter:
    """A row is the read's name and a tail, which is formatted once for each taxon and reason.

    The confidence has a fixed width, so it is written over a blank in the tail.
    """

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._tail_of_kind: dict[int, str] = {}
        self._kinds = np.array([-1])
        self._tails = Texts.of([""]).spans
        self._after_confidence = np.zeros(1, np.int64)
        stream.write(("\t".join(COLUMNS) + "\n").encode())

    def write(self, calls: ReadCalls) -> None:
        names, tails = _name_cells(calls.packed_names).spans, self._tails_of(calls)
        steps = np.rint(calls.confidences * _CONFIDENCE_STEPS).astype(np.int64)
        for start in range(0, len(names), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            self._write_rows(names[rows], tails[rows], steps[rows])

    def _write_rows(self, names: Spans, kinds: Offsets, steps: Offsets) -> None:
        tails, width = self._tails[kinds], _CONFIDENCES.itemsize
        offsets = running_sums(names.lengths + tails.lengths)
        text = np.empty(offsets[-1], np.uint8)
        names.copy_to(text, offsets[:-1])
        tails.copy_to(text, offsets[:-1] + names.lengths)
        places = offsets[1:] - self._after_confidence.take(kinds) - width
        windows(text, width)[places] = _CONFIDENCES.view(f"V{width}").take(steps)
        self._stream.write(text.data)

    def _tails_of(self, calls: ReadCalls) -> Offsets:
        """Each call's place in `_tails`, which grows as taxa turn up."""
        kinds: Offsets = calls.taxids.astype(np.int64) * len(REASONS) + calls.reasons
        places = self._kinds.searchsorted(kinds)
        if not (new := kinds[self._kinds.take(places, mode="clip") != kinds]).size:
            return places
        for kind in set(new.tolist()):
            taxid, reason = divmod(kind, len(REASONS))
            rank, name = table_cell(calls.taxa[taxid].rank), table_cell(calls.taxa[taxid].name)
            self._tail_of_kind[kind] = f"\t{taxid}\t{rank}\t{name}\t0.000\t{REASONS[reason]}\n"
        known = sorted(self._tail_of_kind)
        self._kinds = np.array(known)
        self._tails = Texts.of(map(self._tail_of_kind.__getitem__, known)).spans
        reason_lengths = np.array([len(f"\t{reason}\n") for reason in REASONS])
        self._after_confidence = reason_lengths[self._kinds % len(REASONS)]
        return self._kinds.searchsorted(kinds)


class CalledTaxids:
    """Reads the taxids of a table that `ReadCallsWriter` wrote, a block at a time."""

    def __init__(self, stream: io.BufferedReader, source: str) -> None:
        self._stream, self._source = stream, source
        header = stream.readline(_LONGEST_HEADER).decode(errors="replace").split("\t")
        if header[:2] != list(COLUMNS[:2]):
            raise InvalidInput(f"{source}: not the reads.tsv of a classification")
        self._columns = len(header)
        self._rest, self._taxids = np.empty(0, np.uint8), np.empty(0, np.int64)

    def take(self, count: int) -> Offsets:
        while self._taxids.size < count:
            if not self._read_block():
                raise InvalidInput(f"{self._source}: it has fewer rows than there are reads")
        taken, self._taxids = self._taxids[:count], self._taxids[count:]
        return taken

    def require_end(self) -> None:
        if self._taxids.size or self._read_block():
            raise InvalidInput(f"{self._source}: it has more rows than there are reads")

    def _read_block(self) -> bool:
        text = read_after(self._rest, self._stream)
        cuts = np.flatnonzero(text - np.uint8(ord("\t")) <= 1)  # Tabs and newlines.
        ends = cuts[: cuts.size - cuts.size % self._columns].reshape(-1, self._columns)
        if not ends.size:
            return False
        places, stops = ends[:, 0] + 1, ends[:, 1].copy()
        taxids = np.zeros(len(ends), np.int64)
        for digit in range(min((stops - places).max(), _TAXID_DIGITS)):
            more = 10 * taxids + text.take(places + digit, mode="clip") - ord("0")
            taxids = np.where(places + digit < stops, more, taxids)
        self._rest, self._taxids = text[ends[-1, -1] + 1 :], np.append(self._taxids, taxids)
        return True


def _name_cells(names: Texts) -> Texts:
    """Escape the names as cells. Most batches need no change, which is checked first."""
    initials = names.letters[names.starts].tobytes()
    is_plain = initials.isalnum() and b'"' not in names.data
    return names if is_plain else Texts.of(map(table_cell, names))
