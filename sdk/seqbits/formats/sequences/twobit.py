"""Reads UCSC's 2bit files from start to end, so that they may be compressed, or come by a pipe."""

import io
from collections.abc import Iterator

import numpy as np

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.sequences.chunks import CHUNK_BASES, Chunk
from seqbits.sequences.spans import Letters, Offsets
from seqbits.sequences.texts import Texts

TWOBIT_STARTS = {b"C'A\x1a": "<", b"\x1aA'C": ">"}
"""The signature in each byte order."""
MAX_ENTRIES = 10_000_000
"""The most entries in a file's index, and the most runs of N or of lower case in a record."""

_CODES = np.arange(256)[:, None] >> [6, 4, 2, 0] & 3
_FOUR_LETTERS = np.frombuffer(b"TCAG", np.uint8)[_CODES].view(np.uint32).ravel()
_LOWER_CASE = np.uint8(0x20)


class _ForwardReader:
    def __init__(self, stream: io.BufferedReader, source: str) -> None:
        self._stream, self._source, self._position = stream, source, 0
        self._order = TWOBIT_STARTS[self.take(4)]

    def take(self, size: int) -> bytes:
        if len(data := self._stream.read(size)) < size:
            raise InvalidInput(f"{self._source}: cut short; it lacks records that its index lists")
        self._position += size
        return data

    def numbers(self, count: int, width: int = 4) -> Offsets:
        return np.frombuffer(self.take(count * width), f"{self._order}u{width}").astype(np.int64)

    def count(self) -> int:
        if (count := int(self.numbers(1)[0])) > MAX_ENTRIES:
            raise LimitExceeded(f"{self._source}: damaged, or lists over {MAX_ENTRIES:,} entries")
        return count

    def runs(self, length: int) -> Offsets:
        """The start and the end of each run, in turn."""
        starts = self.numbers(count := self.count())
        edges = np.column_stack([starts, starts + self.numbers(count)]).ravel()
        self.require(bool(np.all(np.diff(edges, append=length) >= 0)))
        return edges

    def skip_to(self, offset: int) -> None:
        self.require(offset >= self._position)
        while self._position < offset:
            self.take(min(offset - self._position, CHUNK_BASES))

    def require(self, condition: bool) -> None:
        if not condition:
            raise InvalidInput(f"{self._source}: damaged; not 2bit near byte {self._position:,}")


def parse_twobit(stream: io.BufferedReader, source: str) -> Iterator[Chunk]:
    """The records as `twoBitToFa` writes them, with masked bases in lower case."""
    reader = _ForwardReader(stream, source)
    [version], count, _ = reader.numbers(1), reader.count(), reader.take(4)
    reader.require(version in (0, 1))
    index = []
    for _ in range(count):
        name = reader.take(reader.take(1)[0])
        index.append((int(reader.numbers(1, 8 if version else 4)[0]), name))
    for offset, name in sorted(index):
        reader.skip_to(offset)
        length = int(reader.numbers(1)[0])
        unknown, masked, _ = reader.runs(length), reader.runs(length), reader.take(4)
        headers = Texts.of_bytes([name])
        for start in range(0, max(length, 1), CHUNK_BASES):
            size = min(length - start, CHUNK_BASES)
            codes = np.frombuffer(reader.take(-(-size // 4)), np.uint8)
            letters = _FOUR_LETTERS.take(codes).view(np.uint8)[:size]
            letters[_within(unknown, start, size).view(np.bool_)] = ord("N")
            letters |= _within(masked, start, size) * _LOWER_CASE
            yield Chunk(letters.tobytes(), headers, b"", np.zeros(len(headers), np.int64))
            headers = headers[:0]
    # Trailing data may be a second file, joined with `cat`, which must not be ignored.
    reader.require(not stream.peek())


def _within(edges: Offsets, start: int, size: int) -> Letters:
    """1 for each base from `start` on that lies in a run, and else 0."""
    first, last = edges.searchsorted([start, start + size])
    lengths = np.diff(edges[first:last], prepend=start, append=start + size)
    return np.repeat((np.arange(first, last + 1) % 2).astype(np.uint8), lengths)
