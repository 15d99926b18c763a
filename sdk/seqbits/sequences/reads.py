"""Where whole reads lie in the block of text that they were parsed from."""

from dataclasses import dataclass
from typing import Self

from seqbits.sequences.chunks import Chunk
from seqbits.sequences.spans import Selection, Spans
from seqbits.sequences.texts import Texts


@dataclass(frozen=True, eq=False)
class ReadSpans:
    """A view, so that classifying a read copies neither its header nor its qualities.

    Names and qualities are valid. Bases are checked when they are packed.
    """

    headers: Spans
    names: Spans
    """The first word of each header, in UTF-8. None is empty."""
    bases: Spans
    qualities: Spans | None

    @classmethod
    def of(cls, records: Chunk) -> Self:
        """Whole records that have been validated."""
        return cls(
            records.headers.spans,
            records.headers.first_words.spans,
            Texts(records.bases, records.bounds).spans,
            Texts(records.qualities, records.bounds).spans if records.qualities else None,
        )

    def __len__(self) -> int:
        return len(self.bases)

    def __getitem__(self, reads: Selection) -> "ReadSpans":
        qualities = None if self.qualities is None else self.qualities[reads]
        return ReadSpans(self.headers[reads], self.names[reads], self.bases[reads], qualities)

    def as_chunk(self) -> Chunk:
        bases = Texts.of_spans(self.bases)
        qualities = b"" if self.qualities is None else self.qualities.joined().tobytes()
        return Chunk(bases.data, Texts.of_spans(self.headers), qualities, bases.starts)
