"""Paired reads from two sets of files, kept in step."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput
from seqbits.formats.sequences import InMemory, read_chunks
from seqbits.inputs import InputFile
from seqbits.parameters.classify import MAX_MATE_LENGTH
from seqbits.sequences import Records, whole_records
from seqbits.texts import Texts

Held = list[InputFile] | InMemory

# Older Illumina software writes /1 and /2, and `fastq-dump -I` writes .1 and .2.
_MATE_NUMBERS = [mark << 8 | digit for mark in b"/._" for digit in b"12"]


class Pairs(NamedTuple):
    names: Texts
    """Without their mate numbers."""
    reads: Records
    mates: Records


def read_pairs(reads: Held, mates: Held) -> Iterator[Pairs]:
    """Each file of reads goes with the file of mates in the same place."""
    if isinstance(reads, Mapping) or isinstance(mates, Mapping):
        yield from _lane(reads, mates, "reads and mates")
        return
    if len(reads) != len(mates):
        raise InvalidInput(f"{len(reads)} files of reads need as many, not {len(mates)}", "mates")
    for first, second in zip(reads, mates, strict=True):
        if first.path.samefile(second.path):
            raise InvalidInput(f"{first.name} is given as its own mates", "mates")
        yield from _lane([first], [second], f"{first.name} and {second.name}")


def _lane(reads: Held, mates: Held, source: str) -> Iterator[Pairs]:
    firsts, seconds = (
        whole_records(read_chunks(held), max_length=MAX_MATE_LENGTH) for held in (reads, mates)
    )
    first, second = next(firsts, None), next(seconds, None)
    paired = 0
    while first and second:
        count = min(len(first), len(second))
        pair = first[:count], second[:count]
        yield Pairs(_shared_names(*pair, source, paired), *pair)
        paired += count
        first, second = first[count:] or next(firsts, None), second[count:] or next(seconds, None)
    if first or second:
        shorter = "second" if first else "first"
        raise InvalidInput(f"{source}: record {paired + 1} has no mate; the {shorter} ends early")


def _shared_names(reads: Records, mates: Records, source: str, before: int) -> Texts:
    names, mate_names = reads.headers.first_words(), mates.headers.first_words()
    if names == mate_names:
        return names
    endings, mate_endings = _mate_numbers(names), _mate_numbers(mate_names)
    differ = endings != mate_endings
    stems, mate_stems = (
        Texts.gather(own.data, own.starts, own.stops - 2 * (differ & (own_endings > 0)))
        for own, own_endings in ((names, endings), (mate_names, mate_endings))
    )
    if stems == mate_stems:
        return stems
    place = [stem == mate for stem, mate in zip(stems, mate_stems, strict=True)].index(False)
    raise InvalidInput(
        f"{source} are out of step: record {before + place + 1} is {reads.names[place][:60]!r} "
        f"in one and {mates.names[place][:60]!r} in the other"
    )


def _mate_numbers(names: Texts) -> NDArray[np.int64]:
    """The last two letters of each name as one number, or 0 where they are no mate number."""
    marks, digits = (names.letters[names.stops - back].astype(np.int64) for back in (2, 1))
    endings = marks << 8 | digits
    return np.where((names.lengths > 2) & np.isin(endings, _MATE_NUMBERS), endings, 0)
