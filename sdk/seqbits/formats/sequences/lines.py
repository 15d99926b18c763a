"""The fast path of FASTA and FASTQ: a block of records that all have the same number of lines."""

import io

import numpy as np

from seqbits.sequences.reads import ReadSpans
from seqbits.sequences.spans import Letters, Spans
from seqbits.sequences.validation import MAX_NAME_LENGTH

BLOCK_BYTES = 4 * 2**20
"""A block is large enough to amortise each numpy call, and small enough to stay in the cache."""

_NEWLINE, _TAB, _SPACE, _PLUS, _LAST_PRINTABLE = b"\n\t +~"
_MARKS = {2: ord(">"), 4: ord("@")}


def read_after(unfinished: Letters, stream: io.BufferedReader, size: int = 0) -> Letters:
    """Return the unfinished end of the last block, followed by the next block."""
    text = np.empty(unfinished.size + (size or BLOCK_BYTES), np.uint8)
    text[: unfinished.size] = unfinished
    return text[: unfinished.size + stream.readinto(text[unfinished.size :].data)]


def tidy_records(text: Letters, lines: int) -> tuple[ReadSpans, Letters] | None:
    """The whole records of 2 (FASTA) or 4 (FASTQ) lines, and the rest of the text.

    None if there are none, or if any needs care: one with blank, padded or wrapped lines, bytes
    that are not ASCII, or no name. The slower parsers read those, and report what is wrong.
    """
    if text.max(initial=0) > _LAST_PRINTABLE:
        return None
    # One pass finds the ends of lines and of names, and any white space where none may be.
    blanks = np.flatnonzero(text <= _SPACE)
    kinds = text.take(blanks)
    newlines = np.flatnonzero(kinds == _NEWLINE)
    # Only the next header shows that a FASTA record has ended.
    count = (newlines.size - (lines == 2)) // lines
    if count < 1:
        return None
    newlines = newlines[: count * lines]
    ends = blanks.take(newlines)
    starts = np.append(0, ends[lines - 1 :: lines] + 1)
    after_names = np.append(0, newlines[lines - 1 : -1 : lines] + 1)
    headers = Spans(text, starts[:-1] + 1, ends[::lines])
    names = Spans(text, headers.starts, blanks.take(after_names))
    bases = Spans(text, ends[::lines] + 1, ends[1::lines])
    separators = kinds.take(after_names)
    tidy = (
        np.all(text.take(starts[:-1]) == _MARKS[lines])
        and np.all(newlines[1::2] - newlines[::2] == 1)
        and np.all((separators == _SPACE) | (separators == _NEWLINE) | (separators == _TAB))
        and 0 < names.lengths.min() <= names.lengths.max() <= MAX_NAME_LENGTH
    )
    if lines == 2:
        qualities, marks = None, np.count_nonzero(text[: starts[-1]] == _MARKS[lines])
        tidy = tidy and marks == count and text[starts[-1]] == _MARKS[lines]
    else:
        qualities = Spans(text, ends[2::4] + 1, ends[3::4])
        tidy = tidy and np.all(text.take(bases.stops + 1) == _PLUS)
        tidy = tidy and np.array_equal(bases.lengths, qualities.lengths)
    return (ReadSpans(headers, names, bases, qualities), text[starts[-1] :]) if tidy else None
