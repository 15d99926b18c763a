"""A table with a row for each genome."""

from collections import Counter

from seqbits.errors import InvalidInput
from seqbits.formats.references.folders import name_of_file
from seqbits.formats.references.labels import (
    RANK_COLUMNS,
    Label,
    checked_label,
    lineage_in_columns,
)
from seqbits.formats.references.records import own_label
from seqbits.formats.tables.delimited import Row, path_in_table, read_table
from seqbits.formats.taxonomy.lineages import may_run_on
from seqbits.io.inputs import InputFile
from seqbits.panels import NewReference

_OTHER_NAMES = {
    "file": ("path", "filename", "file_name", "fasta"),
    "lineage": ("taxonomy", "gtdb_taxonomy", "classification"),
    "taxid": ("tax_id", "taxon_id", "taxonomy_id", "ncbi_taxid"),
}


def genomes_in_table(table: InputFile) -> list[NewReference]:
    """Paths are relative to the table. The `name` or `accession` column names the genome."""
    rows = read_table(table, ["file"], _OTHER_NAMES)
    if not rows:
        raise InvalidInput(f"{table.name}: there are no genomes under the header")
    stems = Counter(name_of_file(_file(row)) for row in rows)
    references = []
    for row in rows:
        file = _file(row)
        try:
            genome = InputFile.of(path_in_table(table, file))
        except InvalidInput as error:
            raise InvalidInput(f"{row.place}: {error}") from None
        # Assemblers give every isolate the same file name, in a folder of its own.
        own_name = name_of_file(file) if stems[name_of_file(file)] == 1 else file
        name = row.value("name") or row.value("accession") or own_name
        if not (label := _label(row) or own_label(genome)):
            raise InvalidInput(f"{row.place} has neither a lineage nor a taxid")
        references.append(NewReference(name, genome, *label))
    return references


def _file(row: Row) -> str:
    return row.text("file").replace("\\", "/")


def _label(row: Row) -> Label | None:
    lineage, taxid = row.value("lineage"), row.taxon("taxid")
    if lineage and row.separator == ";":
        cells = list(row.cells.values())[list(row.cells).index("lineage") + 1 :]
        if cells and may_run_on(lineage, cells[0]):
            raise InvalidInput(
                f"{row.place}: the lineage may run on into the next column, {cells[0][:60]!r}; "
                "put all of it in quotation marks, or separate the columns with tabs"
            )
    # Beside a taxid, columns such as `species` and `strain` are only a note to the reader.
    ranks = [rank for rank in RANK_COLUMNS[:-1] if row.has(rank)]
    if not lineage and len(ranks) > (2 if taxid else 0):
        lineage = lineage_in_columns(row.value)
    return checked_label(lineage, taxid, row.place)
