"""Reads pairs, from two sets of files or from interleaved ones, and checks that they match."""

from collections.abc import Iterable, Iterator, Mapping
from operator import eq
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput
from seqbits.formats.sequences.reading import InMemory, read_chunks
from seqbits.io.inputs import InputFile
from seqbits.parameters.classify import MAX_MATE_LENGTH
from seqbits.sequences.chunks import Records, whole_records
from seqbits.sequences.texts import Texts

Held = list[InputFile] | InMemory

# Older Illumina software writes /1 and /2, and `fastq-dump -I` writes .1 and .2.
_MATE_NUMBERS = [mark << 8 | digit for mark in b"/._" for digit in b"12"]
_NAMES_COMPARED = 4


class Pairs(NamedTuple):
    names: Texts
    """Without endings such as `/1`."""
    reads: Records
    mates: Records


def read_pairs(reads: Held, mates: Held) -> Iterator[Pairs]:
    """The n-th file of reads goes with the n-th of mates. A file given as both is interleaved."""
    if isinstance(reads, Mapping) or isinstance(mates, Mapping):
        yield from _named(_side_by_side(reads, mates), "reads and mates are")
        return
    if len(reads) != len(mates):
        raise InvalidInput(f"{len(reads)} files of reads need as many, not {len(mates)}", "mates")
    for first, second in zip(reads, mates, strict=True):
        if first.path.samefile(second.path):
            yield from _named(_interleaved(first), f"{first.name}, read as interleaved pairs, is")
        else:
            yield from _named(
                _side_by_side([first], [second]), f"{first.name} and {second.name} are"
            )


def hidden_pairs(files: Iterable[InputFile]) -> Iterator[str]:
    """Warn of FASTQ files that were given as single reads, but whose names look like pairs."""
    seen: dict[str, InputFile] = {}
    for file in files:
        chunk = next(read_chunks(file), None)
        if chunk is None or not chunk.qualities or len(chunk.headers) < _NAMES_COMPARED:
            continue
        names = chunk.headers.first_words[:_NAMES_COMPARED]
        stems = list(_without_endings(names, _mate_numbers(names) > 0))
        if stems[::2] == stems[1::2]:
            yield f"{file.name} seems to hold pairs; to classify them as pairs, give --interleaved."
        elif (other := seen.setdefault(" ".join(stems), file)).path != file.path:
            yield (
                f"{file.name} seems to hold the mates of {other.name}; "
                "to classify them as pairs, give it after --mates."
            )


def _batches(held: Held) -> Iterator[Records]:
    return whole_records(read_chunks(held), max_length=MAX_MATE_LENGTH)


def _side_by_side(reads: Held, mates: Held) -> Iterator[tuple[Records, Records]]:
    """Batches of reads with as many mates, and last whatever is left of the longer input."""
    firsts, seconds, none = _batches(reads), _batches(mates), Records.join([])
    first, second = next(firsts, none), next(seconds, none)
    while count := min(len(first), len(second)):
        yield first[:count], second[:count]
        first, second = first[count:] or next(firsts, none), second[count:] or next(seconds, none)
    yield first, second


def _interleaved(file: InputFile) -> Iterator[tuple[Records, Records]]:
    """As `_side_by_side`, where reads and mates alternate in one file."""
    odd_one = none = Records.join([])
    for batch in _batches([file]):
        records = Records.join([odd_one.as_chunk(), batch.as_chunk()])
        firsts = np.arange(0, len(records) - 1, 2)
        yield records.take(firsts), records.take(firsts + 1)
        odd_one = records[2 * firsts.size :]
    yield odd_one, none


def _named(batches: Iterable[tuple[Records, Records]], subject: str) -> Iterator[Pairs]:
    paired = 0
    for reads, mates in batches:
        if len(reads) != len(mates):
            raise InvalidInput(
                f"{subject} out of step: record {paired + 1} of the "
                f"{'reads' if reads else 'mates'} has no mate"
            )
        names, mate_names = _stems(reads.headers.first_words, mates.headers.first_words)
        if names != mate_names:
            place = list(map(eq, names, mate_names)).index(False)
            name, mate = reads.names[place][:60], mates.names[place][:60]
            raise InvalidInput(
                f"{subject} out of step: record {paired + place + 1} is {name!r} in the reads "
                f"and {mate!r} in the mates"
            )
        paired += len(reads)
        if reads:
            yield Pairs(names, reads, mates)


def _stems(names: Texts, mate_names: Texts) -> tuple[Texts, Texts]:
    """Cut off mate numbers. An ending that both share is part of the name, as in `SRR1.1`."""
    if names == mate_names:
        return names, mate_names
    own, other = _mate_numbers(names), _mate_numbers(mate_names)
    return (
        _without_endings(names, (own > 0) & (own != other)),
        _without_endings(mate_names, (other > 0) & (own != other)),
    )


def _without_endings(names: Texts, where: NDArray[np.bool_]) -> Texts:
    return Texts.gather(names.data, names.starts, names.stops - 2 * where)


def _mate_numbers(names: Texts) -> NDArray[np.int64]:
    """The last two letters of each name as one number, or 0 where they are no mate number."""
    marks, digits = (names.letters[names.stops - back].astype(np.int64) for back in (2, 1))
    endings = marks << 8 | digits
    return np.where((names.lengths > 2) & np.isin(endings, _MATE_NUMBERS), endings, 0)
