"""Writes bigWig, as specified in the supplement to Kent et al. 2010 (Bioinformatics 26:2204).

The writer is our own because pybigtools takes a Python tuple for each bin, and its files of
100,000 records cannot be opened. Blocks are stored plain: floats hardly compress, and the bytes
then do not depend on a version of zlib.
"""

import shutil
import struct
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.formats.tracks.bigwig_index import BLOCK, write_block_index, write_name_index

_MAGIC, _VERSION, _FIXED_STEP = 0x888FFC26, 4, 3
_HEADER = struct.Struct("<IHHQQQHHQQIQ")
_ZOOM_HEADER = struct.Struct("<IIQQ")
_TOTALS = struct.Struct("<Qdddd")
_SUMMARY = np.dtype(
    [(field, "<u4") for field in ("record", "start", "end", "bases")]
    + [(field, "<f4") for field in ("least", "most", "sum", "squares")]
)

_SECTION_BINS = 2048
_BLOCK_SUMMARIES = 256
_ZOOM_BINS = [32 * 4**level for level in range(7)]
_BATCH_BINS = _ZOOM_BINS[-1]  # No summary then spans two batches.
_FIRST = np.zeros(1, np.intp)


class _Columns(NamedTuple):
    """Bins, or summaries of them, in the order of `_SUMMARY`."""

    record: NDArray[Any]
    start: NDArray[Any]
    end: NDArray[Any]
    bases: NDArray[Any]
    least: NDArray[Any]
    most: NDArray[Any]
    sum: NDArray[Any]
    squares: NDArray[Any]

    def merged(self, firsts: NDArray[np.intp]) -> "_Columns":
        """One row for each run of rows."""
        return _Columns(
            self.record[firsts],
            self.start[firsts],
            self.end[np.append(firsts[1:], 0) - 1],
            np.add.reduceat(self.bases, firsts),
            np.minimum.reduceat(self.least, firsts),
            np.maximum.reduceat(self.most, firsts),
            np.add.reduceat(self.sum, firsts),
            np.add.reduceat(self.squares, firsts),
        )


class _Blocks:
    """A stream of blocks, and where each lies in it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.index = [np.empty(0, BLOCK)]

    def write(
        self, content: NDArray[Any], rows: _Columns, firsts: NDArray[np.intp], sizes: NDArray[Any]
    ) -> None:
        lasts = np.append(firsts[1:], 0) - 1
        blocks = np.empty(len(firsts), BLOCK)
        blocks["first_record"], blocks["start"] = rows.record[firsts], rows.start[firsts]
        blocks["last_record"], blocks["end"] = rows.record[lasts], rows.end[lasts]
        blocks["offset"], blocks["size"] = self.stream.tell() + np.cumsum(sizes) - sizes, sizes
        self.index.append(blocks)
        self.stream.write(content.tobytes())


class BigWigWriter:
    """Takes each record's bins in the order of `lengths`. NaN is left out, as no data."""

    def __init__(
        self,
        stream: IO[bytes],
        zooms: Mapping[int, IO[bytes]],
        lengths: Mapping[str, int],
        step: int,
    ) -> None:
        self._stream, self._step = stream, step
        self._lengths = np.array(list(lengths.values()), np.int64)
        self._zooms = {width: _Blocks(spool) for width, spool in zooms.items()}
        self._sections = _Blocks(stream)
        self._totals: list[_Columns] = []
        self._pending: list[tuple[int, int, NDArray[np.float32]]] = []
        self._pending_bins = self._record = 0

        self._totals_offset = _HEADER.size + len(zooms) * _ZOOM_HEADER.size
        stream.seek(self._totals_offset + _TOTALS.size)
        write_name_index(stream, lengths)
        self._data_offset = stream.tell()
        stream.write(bytes(8))

    def add(self, bits: NDArray[np.float32]) -> None:
        for first in range(0, len(bits), _BATCH_BINS):
            piece = bits[first : first + _BATCH_BINS]
            self._pending.append((self._record, first, piece))
            self._pending_bins += len(piece)
            if self._pending_bins >= _BATCH_BINS:
                self._flush()
        self._record += 1

    def finish(self) -> None:
        self._flush()
        stream, sections = self._stream, np.concatenate(self._sections.index)
        index_offset = stream.tell()
        write_block_index(stream, sections, _SECTION_BINS)
        zoom_headers = [self._append_zoom(width, zoom) for width, zoom in self._zooms.items()]
        stream.write(struct.pack("<I", _MAGIC))

        offsets = self._totals_offset + _TOTALS.size, self._data_offset, index_offset
        stream.seek(0)
        stream.write(
            _HEADER.pack(
                _MAGIC, _VERSION, len(self._zooms), *offsets, 0, 0, 0, self._totals_offset, 0, 0
            )
        )
        stream.writelines(zoom_headers)
        if self._totals:
            total = _Columns(*map(np.concatenate, zip(*self._totals, strict=True))).merged(_FIRST)
            stream.write(_TOTALS.pack(*(column.item() for column in total[3:])))
        stream.seek(self._data_offset)
        stream.write(struct.pack("<Q", len(sections)))

    def _flush(self) -> None:
        if not self._pending:
            return
        rows = self._take_pending()
        if not len(rows.start):
            return
        self._write_sections(rows)
        for width, zoom in self._zooms.items():
            rows = rows.merged(_changes(rows.record, rows.start // width))
            firsts = np.arange(0, len(rows.start), _BLOCK_SUMMARIES)
            sizes = np.diff(firsts, append=len(rows.start)) * _SUMMARY.itemsize
            zoom.write(np.rec.fromarrays(list(rows), _SUMMARY), rows, firsts, sizes)
        self._totals.append(rows.merged(_FIRST))

    def _take_pending(self) -> _Columns:
        records, firsts, pieces = zip(*self._pending, strict=True)
        self._pending, self._pending_bins = [], 0
        sizes = np.array([len(piece) for piece in pieces])
        bits = np.concatenate(pieces)
        known = np.flatnonzero(~np.isnan(bits))
        record, bits = np.repeat(records, sizes)[known], bits[known]
        start = (known + np.repeat(firsts - np.cumsum(sizes) + sizes, sizes)[known]) * self._step
        end = np.minimum(start + self._step, self._lengths[record])
        bases = end - start
        total = bits * bases
        return _Columns(record, start, end, bases, bits, bits, total, total * bits)

    def _write_sections(self, bins: _Columns) -> None:
        # A section's bins are adjacent and equally wide, so a clipped last bin has its own.
        order = np.arange(len(bins.start))
        skipped = bins.start - order * self._step
        firsts = _changes(bins.record, bins.bases, skipped, order // _SECTION_BINS)
        counts = np.diff(firsts, append=len(order))
        start, span = bins.start[firsts], bins.bases[firsts]
        headers = np.column_stack(
            [
                bins.record[firsts],
                start,
                start + counts * span,
                span,
                span,
                counts << 16 | _FIXED_STEP,
            ]
        ).astype("<u4")
        width = headers.shape[1]
        words = np.insert(
            bins.least.astype("<f4").view("<u4"), firsts.repeat(width), headers.ravel()
        )
        self._sections.write(words, bins, firsts, (counts + width) * words.itemsize)

    def _append_zoom(self, width: int, zoom: _Blocks) -> bytes:
        data_offset = self._stream.tell()
        self._stream.write(struct.pack("<I", zoom.stream.tell() // _SUMMARY.itemsize))
        blocks = np.concatenate(zoom.index)
        blocks["offset"] += self._stream.tell()
        zoom.stream.seek(0)
        shutil.copyfileobj(zoom.stream, self._stream)
        index_offset = self._stream.tell()
        write_block_index(self._stream, blocks, _BLOCK_SUMMARIES)
        return _ZOOM_HEADER.pack(width, 0, data_offset, index_offset)


@contextmanager
def write_bigwig(path: Path, lengths: Mapping[str, int], step: int) -> Iterator[BigWigWriter]:
    longest = max(lengths.values(), default=0)
    with ExitStack() as files:
        zooms = {
            bins * step: files.enter_context(tempfile.TemporaryFile(dir=path.parent))
            for bins in _ZOOM_BINS
            if bins * step < longest
        }
        writer = BigWigWriter(files.enter_context(path.open("wb")), zooms, lengths, step)
        yield writer
        writer.finish()


def write_bins(
    path: Path, lengths: Mapping[str, int], step: int, records: Iterable[NDArray[np.float32]]
) -> None:
    with write_bigwig(path, lengths, step) as writer:
        for bins in records:
            writer.add(bins)


def _changes(*columns: NDArray[Any]) -> NDArray[np.intp]:
    """The first row, and each row that differs from the one before it."""
    differs = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return np.append(0, np.flatnonzero(differs) + 1)
