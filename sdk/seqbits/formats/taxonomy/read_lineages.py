"""`lineages.tsv`: each amplicon's nearest lineage, with a confidence for each rank."""

from collections.abc import Mapping
from functools import lru_cache
from typing import BinaryIO

from seqbits.formats.tables.delimited import table_cell
from seqbits.results.amplicons import sizes_in
from seqbits.results.samples import ReadCalls
from seqbits.taxa import MAIN_RANKS, Taxon, at_main_ranks, lineage_in

COLUMNS = ("read_id", "size", *(r + end for r in MAIN_RANKS for end in ("", "_confidence")))

_CONFIDENCES = [f"{percent / 100:.2f}" for percent in range(101)]


class LineageWriter:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._taxa: Mapping[int, Taxon] = {}
        self._names = lru_cache(1 << 16)(self._names_of)
        self._tail = lru_cache(1 << 16)(self._tail_of)
        stream.write(("\t".join(COLUMNS) + "\n").encode())

    def write(self, calls: ReadCalls) -> None:
        self._taxa = calls.taxa
        packed = calls.lineages.view(f"V{calls.lineages.itemsize}").tolist()
        rows = zip(
            map(table_cell, calls.names), sizes_in(calls.packed_names).tolist(), packed, strict=True
        )
        text = "".join([f"{name}\t{size}{self._tail(lineage)}" for name, size, lineage in rows])
        self._stream.write(text.encode())

    def _tail_of(self, lineage: bytes) -> str:
        """The cells of one packed `LINEAGE`. Most reads of a sample repeat a few of them."""
        ranks = zip(self._names(int.from_bytes(lineage[:4], "little")), lineage[4:], strict=True)
        cells = [
            f"\t{name}\t{_CONFIDENCES[percent]}" if name else "\t\t" for name, percent in ranks
        ]
        return "".join(cells) + "\n"

    def _names_of(self, taxid: int) -> list[str]:
        taxa = at_main_ranks(lineage_in(self._taxa, taxid))
        return [table_cell(taxon.name) if taxon else "" for taxon in taxa]
