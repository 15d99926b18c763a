"""A table of reads by taxon and sample in BIOM 1.0, which QIIME 2 and phyloseq import."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from seqbits.results.wells import Well
from seqbits.taxa import MAIN_RANKS, ROOT_TAXID, Taxon, at_main_ranks, lineage_in

# The format requires a date. A fixed one keeps the bytes the same in a replay.
_DATE = "2000-01-01T00:00:00"


def write_biom(path: Path, wells: Sequence[Well]) -> None:
    """A row for each taxon that reads were called at, whatever its rank, so none counts twice."""
    lineages = {taxid: well.taxa for well in wells for taxid in well.counts if taxid != ROOT_TAXID}
    row_of = {taxid: row for row, taxid in enumerate(sorted(lineages))}
    table = {
        "id": "seqbits",
        "format": "Biological Observation Matrix 1.0.0",
        "format_url": "http://biom-format.org",
        "type": "OTU table",
        "generated_by": "seqbits",
        "date": _DATE,
        "matrix_type": "sparse",
        "matrix_element_type": "int",
        "shape": [len(row_of), len(wells)],
        "rows": [
            {"id": str(taxid), "metadata": {"taxonomy": _taxonomy(lineages[taxid], taxid)}}
            for taxid in row_of
        ],
        "columns": [{"id": well.id, "metadata": None} for well in wells],
        "data": sorted(
            [row_of[taxid], column, reads]
            for column, well in enumerate(wells)
            for taxid, reads in well.counts.items()
            if taxid in row_of
        ),
    }
    path.write_text(json.dumps(table) + "\n", encoding="utf-8")


def _taxonomy(taxa: Mapping[int, Taxon], taxid: int) -> list[str]:
    """Seven names with their ranks' prefixes; `g__` where there is no genus."""
    lineage = lineage_in(taxa, taxid)
    # A call at a minor rank, such as a suborder, is shown as far as the main rank above it.
    while len(lineage) > 1 and lineage[-1].rank not in MAIN_RANKS:
        lineage.pop()
    ranked = zip(MAIN_RANKS, at_main_ranks(lineage), strict=True)
    return [f"{rank[0]}__{taxon.name if taxon else ''}" for rank, taxon in ranked]
