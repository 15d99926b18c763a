"""The rows of taxonomy files, in little memory: NCBI's summary has millions of assemblies."""

import re
from array import array
from collections.abc import Iterable

import numpy as np

from seqbits.errors import InvalidInput, LimitExceeded

MAX_KEPT_BYTES = 2**30

_BYTES_OF_AN_ENTRY = 100  # Each dictionary entry is charged this much, besides its text.
_ACCESSION = re.compile(r"(?:RS_|GB_)?GC([AF])_([0-9]{9})(?:\.([0-9]{1,3}))?")
_VERSIONS = 1000
_KEYS_OF_AN_ASSEMBLY = 2 * _VERSIONS


class TaxaById:
    """Each lineage or taxid is held once, and each assembly's accession as a number."""

    def __init__(self, rows: Iterable[tuple[int, str, str]], source: str) -> None:
        """A row is its line's number, an id and a taxon."""
        self._named: dict[str, int] = {}
        taxa: dict[str, int] = {}
        keys, numbers, lines, kept = array("q"), array("i"), array("i"), 0
        for line, name, taxon in rows:
            if (number := taxa.get(taxon)) is None:
                number = taxa[taxon] = len(taxa)
                kept += len(taxon) + _BYTES_OF_AN_ENTRY
            if (key := _key(name)) is not None:
                keys.append(key)
                numbers.append(number)
                lines.append(line)
            elif self._named.setdefault(name, number) == number:
                kept += len(name) + _BYTES_OF_AN_ENTRY
            else:
                raise InvalidInput(f"{source}: line {line} gives {name[:60]!r} a second lineage")
            if kept > MAX_KEPT_BYTES:
                raise LimitExceeded(
                    f"{source}: its ids and lineages are past the limit of "
                    f"{MAX_KEPT_BYTES >> 20:,} MiB"
                )
        order = np.argsort(keys, kind="stable")
        self._keys, self._numbers = np.asarray(keys)[order], np.asarray(numbers)[order]
        self._taxa = list(taxa)
        repeated = self._keys[1:] == self._keys[:-1]
        if (clashes := order[1:][repeated & (self._numbers[1:] != self._numbers[:-1])]).size:
            line = lines[clashes.min()]
            raise InvalidInput(f"{source}: line {line} gives its assembly a second lineage")

    def get(self, name: str) -> str | None:
        if (key := _key(name)) is not None:
            return self._last_between(key, key + 1)
        return self._taxa[self._named[name]] if name in self._named else None

    def of_assembly(self, accession: str) -> str | None:
        """GenBank's and RefSeq's copies of an assembly share their number, in every version."""
        if (key := _key(accession)) is None:
            return None
        first = key - key % _KEYS_OF_AN_ASSEMBLY
        return self.get(accession) or self._last_between(first, first + _KEYS_OF_AN_ASSEMBLY)

    def _last_between(self, start: int, stop: int) -> str | None:
        first, end = self._keys.searchsorted([start, stop])
        return self._taxa[int(self._numbers[end - 1])] if first < end else None


def _key(name: str) -> int | None:
    if not (match := _ACCESSION.fullmatch(name)):
        return None
    return int(match[2]) * _KEYS_OF_AN_ASSEMBLY + (match[1] == "F") * _VERSIONS + int(match[3] or 0)
