"""Writes reads as gzipped FASTQ or FASTA, with their headers, bases and qualities unchanged."""

from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
from numpy.typing import NDArray
from xopen import xopen

from seqbits.sequences.reads import ReadSpans
from seqbits.sequences.spans import Letters, Spans, running_sums


class ReadWriter:
    """Writes `STEM.fq.gz`, or `STEM.fa.gz` for reads that have no qualities."""

    def __init__(self, folder: Path, stem: str) -> None:
        self._folder, self._stem = folder, stem
        self._open = ExitStack()
        self._streams: dict[str, BinaryIO] = {}
        self._kind = "fq"

    def write(self, reads: ReadSpans, chosen: NDArray[np.bool_]) -> None:
        # A batch of empty reads looks the same from either format.
        if reads.bases.lengths.any():
            self._kind = "fa" if reads.qualities is None else "fq"
        reads = reads[chosen]
        if self._kind == "fa":
            text = _rows(b">", reads.headers, b"\n", reads.bases, b"\n")
        else:
            qualities = reads.bases if reads.qualities is None else reads.qualities
            text = _rows(b"@", reads.headers, b"\n", reads.bases, b"\n+\n", qualities, b"\n")
        self._stream().write(text.data)

    def _stream(self) -> BinaryIO:
        if self._kind not in self._streams:
            path = self._folder / f"{self._stem}.{self._kind}.gz"
            stream = xopen(path, "wb", compresslevel=1, threads=0)
            self._streams[self._kind] = self._open.enter_context(stream)
        return self._streams[self._kind]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._open:
            self._stream()  # An input without reads gives an empty file.


def _rows(*columns: Spans | bytes) -> Letters:
    """Row after row of the columns' spans. Plain bytes are the same in every row."""
    widths = [column.lengths if isinstance(column, Spans) else len(column) for column in columns]
    offsets = running_sums(np.asarray(sum(widths)))
    text, places = np.empty(offsets[-1], np.uint8), offsets[:-1]
    for column, width in zip(columns, widths, strict=True):
        if isinstance(column, Spans):
            column.copy_to(text, places)
        else:
            for offset, letter in enumerate(column):
                text[places + offset] = letter
        places = places + width
    return text
