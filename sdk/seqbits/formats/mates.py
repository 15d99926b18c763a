"""Paired reads from two sets of files, kept in step."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from seqbits.errors import InvalidInput
from seqbits.formats.sequences import InMemory, read_chunks
from seqbits.inputs import InputFile
from seqbits.parameters.classify import MAX_MATE_LENGTH
from seqbits.sequences import Records, whole_records

Held = list[InputFile] | InMemory

# Older Illumina software writes /1 and /2, and `fastq-dump -I` writes .1 and .2.
_MATE_NUMBER = re.compile(r"[/._][12]$")


class Pairs(NamedTuple):
    names: list[str]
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
        yield Pairs(_shared_names(pair[0].names, pair[1].names, source, paired), *pair)
        paired += count
        first, second = first[count:] or next(firsts, None), second[count:] or next(seconds, None)
    if first or second:
        shorter = "second" if first else "first"
        raise InvalidInput(f"{source}: record {paired + 1} has no mate; the {shorter} ends early")


def _shared_names(names: list[str], mate_names: list[str], source: str, before: int) -> list[str]:
    if names == mate_names:
        return names
    stems = [name.removesuffix("/1") for name in names]
    if stems == [name.removesuffix("/2") for name in mate_names]:
        return stems
    stems = []
    for number, (name, mate) in enumerate(zip(names, mate_names, strict=True), before + 1):
        stems.append(name if name == mate else _MATE_NUMBER.sub("", name))
        if name != mate and stems[-1] != _MATE_NUMBER.sub("", mate):
            raise InvalidInput(
                f"{source} are out of step: record {number} is {name[:60]!r} in one "
                f"and {mate[:60]!r} in the other"
            )
    return stems
