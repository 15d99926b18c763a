"""Many records in a few shared buffers, so that a read needs no Python object."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.sequences.texts import Texts, offsets_of

CHUNK_BASES = 512 * 1024
"""Large enough that a message's fixed cost is negligible. With qualities, it is 1 MiB."""
CHUNK_RECORDS = 16 * 1024


@dataclass(frozen=True, eq=False)
class _Packed:
    bases: bytes
    headers: Texts
    qualities: bytes
    """One Phred+33 character a base, or empty."""

    @cached_property
    def names(self) -> list[str]:
        """The first word of each header."""
        return list(self.headers.first_words)


@dataclass(frozen=True, eq=False)
class Chunk(_Packed):
    """Part of a stream of records. Bases before its first start continue the previous record."""

    starts: NDArray[np.int64]
    """Where in `bases` each record of `headers` starts."""
    source: str = ""
    """The file or field that it came from, once it has been validated."""

    @classmethod
    def of(cls, names: Iterable[str], sequences: Iterable[str | bytes]) -> Self:
        """Whole records that are held in memory, not yet validated."""
        bases = [text.encode() if isinstance(text, str) else text for text in sequences]
        return cls(b"".join(bases), Texts.of(names), b"", offsets_of(bases)[:-1])

    def cut(self, bases: slice, records: slice) -> "Chunk":
        return Chunk(
            self.bases[bases],
            self.headers[records],
            self.qualities[bases],
            self.starts[records] - bases.start,
            self.source,
        )

    def split(self) -> Iterator["Chunk"]:
        """The same data in chunks of at most `CHUNK_BASES` bases and `CHUNK_RECORDS` records."""
        base = record = 0
        while base < len(self.bases) or record < len(self.starts):
            base_end = min(base + CHUNK_BASES, len(self.bases))
            record_end = int(np.searchsorted(self.starts, base_end, side="right"))
            if record_end > record + CHUNK_RECORDS:
                record_end = record + CHUNK_RECORDS
                base_end = int(self.starts[record_end])
            yield self.cut(slice(base, base_end), slice(record, record_end))
            base, record = base_end, record_end


@dataclass(frozen=True, eq=False)
class Records(_Packed):
    """Whole records."""

    offsets: NDArray[np.int64]
    """Record i is `bases[offsets[i]:offsets[i + 1]]`."""

    @classmethod
    def join(cls, chunks: Iterable[Chunk]) -> Self:
        """All the records of a stream."""
        chunks = list(chunks)
        ends = list(accumulate((len(chunk.bases) for chunk in chunks), initial=0))
        starts = [chunk.starts + shift for chunk, shift in zip(chunks, ends, strict=False)]
        qualities = b"".join(chunk.qualities for chunk in chunks)
        return cls(
            b"".join(chunk.bases for chunk in chunks),
            Texts.join([chunk.headers for chunk in chunks]),
            qualities if len(qualities) == ends[-1] else b"",
            np.concatenate([*starts, np.array(ends[-1:], np.int64)]),
        )

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def __len__(self) -> int:
        return len(self.headers)

    def __getitem__(self, records: slice) -> "Records":
        first, last, _ = records.indices(len(self))
        bases = slice(self.offsets[first], self.offsets[last])
        return Records(
            self.bases[bases],
            self.headers[first:last],
            self.qualities[bases],
            self.offsets[first : last + 1] - bases.start,
        )

    def sequences(self) -> list[bytes]:
        return [self.bases[start:end] for start, end in pairwise(self.offsets.tolist())]

    def as_chunk(self) -> Chunk:
        return Chunk(self.bases, self.headers, self.qualities, self.offsets[:-1])


def whole_records(chunks: Iterable[Chunk], *, max_length: int) -> Iterator[Records]:
    """Regroup a stream into batches of whole records, about one batch for each chunk."""
    unfinished: list[Chunk] = []
    length = 0
    for chunk in chunks:
        if chunk.headers:
            # One batch cannot hold both FASTA and FASTQ.
            switches = unfinished and bool(chunk.qualities) != bool(unfinished[-1].qualities)
            if switches and chunk.starts[0] == 0:
                yield Records.join(unfinished)
                unfinished = []
            last = int(chunk.starts[-1])
            if batch := Records.join([*unfinished, chunk.cut(slice(0, last), slice(0, -1))]):
                yield _within(max_length, batch, chunk.source)
            unfinished = [chunk.cut(slice(last, None), slice(-1, None))]
            length = len(chunk.bases) - last
        elif chunk.bases:
            unfinished.append(chunk)
            length += len(chunk.bases)
        if length > max_length:
            raise too_long(unfinished[0].names[0], max_length, chunk.source)
    if unfinished:
        batch, unfinished = Records.join(unfinished), []
        yield batch


def with_unique_names(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Pass the chunks on, but refuse a name that is repeated."""
    seen: set[str] = set()
    for chunk in chunks:
        for name in chunk.names:
            if name in seen:
                raise InvalidInput(
                    f"{chunk.source}: two records are named {name!r}; give each its own name"
                )
            seen.add(name)
        yield chunk


def _within(max_length: int, batch: Records, source: str) -> Records:
    longest = int(batch.lengths.argmax())
    if batch.lengths[longest] > max_length:
        raise too_long(batch.names[longest], max_length, source)
    return batch


def too_long(name: str, max_length: int, source: str) -> LimitExceeded:
    record = name if name.isdigit() else repr(name)  # A record without a name has its number.
    place = f"{source}: record {record}".removeprefix(": ")
    return LimitExceeded(f"{place} is longer than the limit of {max_length:,} bases")
