"""NCBI's taxonomy dumps, old and new."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from seqbits.errors import InvalidInput
from seqbits.inputs import InputFile
from seqbits.taxa import ROOT_TAXID, Ancestor, Lineage, with_domain

# Fields stay bytes until they are needed: of millions of lines, a few are.
_Nodes = dict[bytes, tuple[bytes, bytes]]


@dataclass(frozen=True)
class Taxdump:
    nodes: InputFile
    names: InputFile
    merged: InputFile | None = None

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        merged = InputFile.of(folder / "merged.dmp") if (folder / "merged.dmp").exists() else None
        return cls(InputFile.of(folder / "nodes.dmp"), InputFile.of(folder / "names.dmp"), merged)

    def lineages(self, taxids: Collection[int]) -> dict[int, Lineage]:
        """The lineage of each taxid. One that was merged gets that of its successor."""
        nodes = {taxid: (parent, rank) for taxid, parent, rank in _rows(self.nodes, 3)}
        successors = {row[0]: row[1] for row in _rows(self.merged, 2)} if self.merged else {}
        current = {taxid: successors.get(b"%d" % taxid, b"%d" % taxid) for taxid in taxids}
        paths = {taxid: self._path(current[taxid], nodes) for taxid in taxids}
        needed = {taxid for path in paths.values() for taxid in path}
        ancestors = {
            taxid: Ancestor(_text(nodes[taxid][1]), _text(name), int(taxid))
            for taxid, name, _, kind in _rows(self.names, 4)
            if taxid in needed and kind == b"scientific name"
        }
        if nameless := needed - ancestors.keys():
            raise InvalidInput(f"{self.names.name}: taxid {int(min(nameless))} has no name")
        return {taxid: with_domain(map(ancestors.__getitem__, paths[taxid])) for taxid in taxids}

    def _path(self, taxid: bytes, nodes: _Nodes) -> list[bytes]:
        path: dict[bytes, None] = {}
        while taxid != b"%d" % ROOT_TAXID:
            if taxid not in nodes or not taxid.isdigit() or len(taxid) > 9:
                raise InvalidInput(f"taxid {_text(taxid)[:30]} is not in {self.nodes.name}")
            if taxid in path:
                raise InvalidInput(f"{self.nodes.name}: taxid {int(taxid)} is its own ancestor")
            path[taxid] = None
            taxid = nodes[taxid][0]
        return list(reversed(path))


def _rows(file: InputFile, columns: int) -> Iterator[list[bytes]]:
    """The first columns of each line."""
    with file.open() as stream:
        for number, line in enumerate(stream, 1):
            cells = line.rstrip(b"\t|\r\n").split(b"\t|\t", columns)[:columns]
            if len(cells) == columns:
                yield cells
            elif line.strip():
                raise InvalidInput(f"{file.name}: line {number} is not a line of an NCBI taxdump")


def _text(field: bytes) -> str:
    return field.decode(errors="replace")
