"""Reading references: from a table of genomes, one genome's FASTA, or a marker gene database."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from seqbits.errors import InvalidInput
from seqbits.formats.sequences.reading import read_chunks
from seqbits.formats.tables.delimited import Row, path_in_table, read_table
from seqbits.formats.tables.joined_lines import refusing_joined
from seqbits.formats.taxonomy.lineages import lineage_in_header, may_run_on
from seqbits.formats.taxonomy.taxdump import Taxdump
from seqbits.io.inputs import File, InputFile, TextLimit
from seqbits.panels import NewReference
from seqbits.parameters.classify import MAX_READ_LENGTH
from seqbits.parameters.panel import MAX_REFERENCES
from seqbits.sequences.chunks import whole_records
from seqbits.taxa import MAX_TAXID

_TAXONOMY_LIMIT = TextLimit(512 * 2**20, MAX_REFERENCES + 1)
_OTHER_NAMES = {
    "file": ("path", "filename", "file_name", "fasta"),
    "lineage": ("taxonomy", "gtdb_taxonomy"),
    "taxid": ("tax_id", "taxon_id", "taxonomy_id", "ncbi_taxid"),
}
_ENDINGS = re.compile(
    r"(?<=.)(\.(fa|fna|fas|fasta|fsa|ffn|seq|fq|fastq))?(\.(gz|bgz|bz2|xz|zst))?$"
)


def read_references(
    file: File,
    *,
    name: str | None = None,
    lineage: str | None = None,
    taxid: int | None = None,
    taxdump: Taxdump | None = None,
    taxonomy: File | None = None,
) -> Iterable[NewReference]:
    """The references in a file. Given a `lineage` or a `taxid`, the file is a single genome."""
    source = InputFile.of(file)
    if taxid is not None and not 1 < taxid <= MAX_TAXID:
        raise InvalidInput(f"must be from 2 to {MAX_TAXID:,}", "taxid")
    if lineage or taxid:
        genome = NewReference(name or name_of_file(source.name), source, lineage, taxid)
        return with_taxdump([genome], taxdump) if taxdump else [genome]
    if name:
        raise InvalidInput("is for one genome, which also needs --lineage or --taxid", "name")
    if taxonomy or source.holds_sequences():
        return LabelledRecords(source, InputFile.of(taxonomy) if taxonomy else None)
    return read_genome_table(source, taxdump)


def read_genome_table(table: File, taxdump: Taxdump | None = None) -> list[NewReference]:
    """Read a table whose rows give a genome's `file` and its `lineage` or `taxid`.

    Paths are relative to the table. The `name` or `accession` column, if any, names the genome.
    """
    source = InputFile.of(table)
    rows = read_table(source, ["file"], _OTHER_NAMES)
    stems = Counter(name_of_file(_cell(row, "file")) for row in rows)
    references = []
    for row in rows:
        file = _cell(row, "file").replace("\\", "/")
        try:
            genome = InputFile.of(path_in_table(source, file))
        except InvalidInput as error:
            raise InvalidInput(f"{row.place}: {error}") from None
        # Assemblers give every isolate the same file name, in a folder of its own.
        own_name = name_of_file(file) if stems[name_of_file(file)] == 1 else file
        name = row.value("name") or row.value("accession") or own_name
        lineage, taxid = _lineage(row), _taxid(row)
        if not lineage and not taxid:
            raise InvalidInput(f"{row.place} has neither a lineage nor a taxid")
        references.append(NewReference(name, genome, lineage, taxid))
    if not references:
        raise InvalidInput(f"{source.name}: there are no genomes under the header")
    return with_taxdump(references, taxdump) if taxdump else references


def with_taxdump(references: Iterable[NewReference], taxdump: Taxdump) -> list[NewReference]:
    """Give each reference that has a taxid its lineage from the dump."""
    references = list(references)
    lineages = taxdump.lineages({r.taxid for r in references if r.taxid is not None})
    return [r if r.taxid is None else replace(r, lineage=lineages[r.taxid]) for r in references]


@dataclass(frozen=True)
class LabelledRecords:
    """A FASTA file in which each record is a reference, as SILVA, GTDB, RDP and QIIME ship them."""

    file: InputFile
    taxonomy: InputFile | None = None
    """A tab-separated file of record ids and lineages. Without it, the headers hold them."""

    def __iter__(self) -> Iterator[NewReference]:
        lineages = _read_taxonomy(self.taxonomy) if self.taxonomy else {}
        number = 0
        for batch in whole_records(read_chunks(self.file), max_length=MAX_READ_LENGTH):
            for name, header, bases in zip(
                batch.names, batch.headers, batch.sequences(), strict=True
            ):
                number += 1
                lineage = lineages.get(name) if self.taxonomy else lineage_in_header(header)
                if not lineage:
                    raise InvalidInput(self._unlabelled(number, name))
                if header.startswith(lineage):
                    name = f"{name_of_file(self.file.name)}:{number}"
                yield NewReference(name, {name: bases}, lineage)

    def _unlabelled(self, number: int, name: str) -> str:
        record = f"{self.file.name}: record {number} ({name[:60]!r}) has no lineage"
        if self.taxonomy:
            return f"{record} in {self.taxonomy.name}"
        return f"{record} in its header; if the file is one genome, give --lineage or --taxid"


def name_of_file(path: str) -> str:
    """
    >>> name_of_file("genomes/GCF_000006945.2.fna.gz")
    'GCF_000006945.2'
    """
    return _ENDINGS.sub("", path.replace("\\", "/").rpartition("/")[2], count=1)


def _cell(row: Row, column: str) -> str:
    if column not in row.cells:
        raise InvalidInput(f"{row.place} has no {column}")
    return row.cells[column]


def _lineage(row: Row) -> str | None:
    lineage = row.value("lineage")
    if lineage and row.separator == ";":
        cells = list(row.cells.values())[list(row.cells).index("lineage") + 1 :]
        if cells and may_run_on(lineage, cells[0]):
            raise InvalidInput(
                f"{row.place}: the lineage may run on into the next column, {cells[0][:60]!r}; "
                "put all of it in quotation marks, or separate the columns with tabs"
            )
    return lineage


def _taxid(row: Row) -> int | None:
    text = row.taxon("taxid")
    if text is None:
        return None
    if not re.fullmatch(r"[0-9]{1,10}", text) or not 1 < int(text) <= MAX_TAXID:
        raise InvalidInput(f"{row.place}: the taxid {text[:30]!r} is not a number such as 562")
    return int(text)


def _read_taxonomy(file: InputFile) -> dict[str, str]:
    """Each id's lineage. The file is streamed, because SILVA's and GTDB's are large."""
    lineages: dict[str, str] = {}
    lines = (
        (number, line.split("\t"))
        for number, line in enumerate(file.lines(_TAXONOMY_LIMIT), 1)
        if line.strip() and not line.startswith("#")
    )
    for number, cells in refusing_joined(lines, _is_taxonomy_line, file.name):
        if len(cells) < 2:
            raise InvalidInput(f"{file.name}: line {number} is not a name, a tab and a lineage")
        name, lineage = (cell.strip().strip('"') for cell in cells[:2])
        if lineages.setdefault(name, sys.intern(lineage)) != lineage:
            raise InvalidInput(f"{file.name}: line {number} gives {name[:60]!r} a second lineage")
    return lineages


def _is_taxonomy_line(cells: list[str]) -> bool:
    """A lineage or its title has letters, which a confidence or a stray tab has not."""
    return len(cells) >= 2 and any(map(str.isalpha, cells[1]))
