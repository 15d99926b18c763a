"""Many short strings in one buffer, so that a read's name needs no Python object."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from seqbits.sequences.spans import Offsets, Spans, running_sums

_SPACE, _LAST_PRINTABLE = b" ~"


@dataclass(frozen=True, eq=False)
class Texts:
    """Text i is `data[offsets[i]:offsets[i + 1]]`.

    >>> list(Texts.of(["one 1", "two", "three"])[:2].first_words)
    ['one', 'two']
    """

    data: bytes
    offsets: Offsets

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        return cls.of_bytes([text.encode(errors="backslashreplace") for text in texts])

    @classmethod
    def of_bytes(cls, texts: Sequence[bytes]) -> Self:
        return cls(b"".join(texts), offsets_of(texts))

    @classmethod
    def numerals(cls, start: int, stop: int) -> Self:
        """The numbers of `range(start, stop)` as text. `start` must be positive."""
        parts = []
        for width in range(len(str(start)), len(str(stop)) + 1):
            numbers = np.arange(max(start, 10 ** (width - 1)), min(stop, 10**width))
            digits = np.empty((numbers.size, width), np.uint8)
            for place in reversed(range(width)):
                tens = numbers // 10
                digits[:, place], numbers = numbers - 10 * tens + ord("0"), tens
            parts.append(cls(digits.tobytes(), np.arange(0, digits.size + 1, width)))
        return cls.join(parts)

    @classmethod
    def of_spans(cls, spans: Spans) -> Self:
        return cls(spans.joined().tobytes(), spans.offsets)

    @classmethod
    def gather(cls, data: bytes, starts: Offsets, stops: Offsets) -> Self:
        return cls.of_spans(Spans(np.frombuffer(data, np.uint8), starts, stops))

    @classmethod
    def join(cls, parts: Sequence["Texts"]) -> Self:
        lengths = np.concatenate([np.empty(0, np.int64), *(part.lengths for part in parts)])
        return cls(b"".join(part.data for part in parts), running_sums(lengths))

    @property
    def starts(self) -> Offsets:
        return self.offsets[:-1]

    @property
    def stops(self) -> Offsets:
        return self.offsets[1:]

    @cached_property
    def lengths(self) -> Offsets:
        return self.stops - self.starts

    @property
    def letters(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.data, np.uint8)

    @property
    def spans(self) -> Spans:
        return Spans(self.letters, self.starts, self.stops)

    def __len__(self) -> int:
        return self.offsets.size - 1

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Texts)
            and self.data == other.data
            and np.array_equal(self.offsets, other.offsets)
        )

    def __getitem__(self, texts: slice) -> "Texts":
        first, last, _ = texts.indices(len(self))
        if (first, last) == (0, len(self)):
            return self  # This keeps the cached properties.
        offsets = self.offsets[first : last + 1]
        return Texts(self.data[offsets[0] : offsets[-1]], offsets - offsets[0])

    def __iter__(self) -> Iterator[str]:
        """Bytes that are not UTF-8 become escapes, so that distinct texts stay distinct."""
        for start, stop in pairwise(self.offsets.tolist()):
            yield self.data[start:stop].decode(errors="backslashreplace")

    def take(self, texts: NDArray[np.intp]) -> "Texts":
        return Texts.of_spans(self.spans[texts])

    @cached_property
    def first_words(self) -> "Texts":
        """The first word of each text, in valid UTF-8; empty for a blank text."""
        letters = self.letters
        if letters.min(initial=_SPACE) >= _SPACE and letters.max(initial=0) <= _LAST_PRINTABLE:
            if _SPACE not in self.data:
                return Texts(self.data, self.offsets)
            spaces = np.append(np.flatnonzero(letters == _SPACE), letters.size)
            stops = np.minimum(spaces[spaces.searchsorted(self.starts)], self.stops)
            if np.all(stops > self.starts):
                return Texts.of_spans(Spans(letters, self.starts, stops))
        # The slow path handles tabs, leading spaces and text that is not ASCII.
        return Texts.of("".join(text.split(None, 1)[:1]) for text in self)


def offsets_of(texts: Sequence[bytes]) -> Offsets:
    """Where each text starts once they are joined, and where the last one ends."""
    return running_sums(np.fromiter(map(len, texts), np.int64, len(texts)))
