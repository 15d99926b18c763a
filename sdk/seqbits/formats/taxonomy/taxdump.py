"""Taxonomy dumps in NCBI's format, old and new. TaxonKit writes GTDB's taxonomy in it too."""

import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from seqbits.errors import InvalidInput
from seqbits.io.inputs import InputFile, TextLimit
from seqbits.taxa import MAX_TAXID, ROOT_TAXID, Ancestor, Lineage, with_domain

_LIMIT = TextLimit(2**30, 12_000_000)

# Each taxid's parent and rank. Taxids stay text, since only a few of the millions are used.
_Nodes = dict[str, tuple[str, str]]


@dataclass(frozen=True)
class Taxdump:
    nodes: InputFile
    names: InputFile
    merged: InputFile | None = None
    accessions: InputFile | None = None
    """TaxonKit's taxid.map, which gives the taxid of each genome."""

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        if folder.is_file():
            raise InvalidInput(f"{folder}: give the folder that the taxdump is unpacked in")
        optional = (folder / "merged.dmp", folder / "taxid.map")
        merged, accessions = (InputFile.of(path) if path.exists() else None for path in optional)
        nodes, names = InputFile.of(folder / "nodes.dmp"), InputFile.of(folder / "names.dmp")
        return cls(nodes, names, merged, accessions)

    def lineages(self, taxids: Collection[int]) -> dict[int, Lineage]:
        """The lineage of each taxid, following merged.dmp where a taxid has been replaced.

        A taxid past `MAX_TAXID`, as GTDB's dumps had until 2022, is left out of its `Ancestor`.
        """
        nodes = {taxid: (parent, sys.intern(rank)) for taxid, parent, rank in _rows(self.nodes, 3)}
        successors = {row[0]: row[1] for row in _rows(self.merged, 2)} if self.merged else {}
        current = {taxid: successors.get(str(taxid), str(taxid)) for taxid in taxids}
        paths = {taxid: self._path(current[taxid], nodes) for taxid in taxids}
        needed = {taxid for path in paths.values() for taxid in path}
        ancestors = {
            taxid: Ancestor(nodes[taxid][1], name, int(taxid) if int(taxid) <= MAX_TAXID else None)
            for taxid, name, _, kind in _rows(self.names, 4)
            if taxid in needed and kind == "scientific name"
        }
        if nameless := needed - ancestors.keys():
            raise InvalidInput(f"{self.names.name}: taxid {int(min(nameless))} has no name")
        return {taxid: with_domain(map(ancestors.__getitem__, paths[taxid])) for taxid in taxids}

    def _path(self, taxid: str, nodes: _Nodes) -> list[str]:
        path: dict[str, None] = {}
        while taxid != str(ROOT_TAXID):
            if taxid not in nodes:
                raise InvalidInput(f"taxid {taxid[:30]} is not in {self.nodes.name}")
            if not taxid.isdecimal() or len(taxid) > 10 or not int(taxid):
                raise InvalidInput(f"{self.nodes.name}: {taxid[:30]!r} is not a taxid")
            if taxid in path:
                raise InvalidInput(f"{self.nodes.name}: taxid {int(taxid)} is its own ancestor")
            path[taxid] = None
            taxid = nodes[taxid][0]
        return list(reversed(path))


def _rows(file: InputFile, columns: int) -> Iterator[list[str]]:
    """The first columns of each line."""
    for number, line in enumerate(file.lines(_LIMIT), 1):
        cells = line.rstrip("\t|\n").split("\t|\t", columns)[:columns]
        if len(cells) == columns:
            yield cells
        elif line.strip():
            raise InvalidInput(f"{file.name}: line {number} is not a line of an NCBI taxdump")
