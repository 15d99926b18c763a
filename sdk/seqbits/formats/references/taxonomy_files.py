"""Files that give each record or genome its taxon, as from QIIME, mothur, GTDB and GTDB-Tk."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import PurePosixPath

from seqbits.errors import InvalidInput
from seqbits.formats.references.folders import COMPRESSED, name_of_file
from seqbits.formats.references.labels import (
    ASSEMBLY,
    RANK_COLUMNS,
    Label,
    checked_label,
    database_label,
    lineage_in_columns,
)
from seqbits.formats.references.taxa_by_id import TaxaById
from seqbits.formats.tables.cell_errors import is_error, refuse_error
from seqbits.formats.tables.delimited import column_name, table_lines
from seqbits.formats.tables.joined_lines import refusing_joined
from seqbits.io.inputs import InputFile, TextLimit

TAXONOMY_FILES = r"(^|[._])(bac120|ar53|ar122)(\.summary|_taxonomy(_r[\d.]+)?)\.tsv"
"""The names that GTDB and GTDB-Tk give their taxonomy files."""

_LIMIT = TextLimit(8 * 2**30, 16_000_000)
"""The limit on a taxonomy file is about five times NCBI's assembly_summary_genbank.txt."""
_MAX_TITLE_LINES = 50
_ID_COLUMNS = (
    "feature_id",
    "user_genome",
    "accession",
    "assembly_accession",
    "pr2_accession",
    "id",
)
_LINEAGE_COLUMNS = ("gtdb_taxonomy", "classification", "taxon", "taxonomy", "lineage", "path")
_TAXID_COLUMNS = ("taxid", "tax_id", "taxon_id", "taxonomy_id", "ncbi_taxid")

_RowReader = Callable[[list[str]], tuple[str, str]]
"""Gives a row's id, and its lineage or taxid."""


class TaxonomyFiles:
    """Read as streams, because SILVA's and GTDB's are large. Only the rows used are parsed."""

    def __init__(self, files: Iterable[InputFile]) -> None:
        self._files = list(files)
        self.name = " or ".join(file.name for file in self._files)

    def of_record(self, name: str, header: str) -> Label | None:
        """An id is a record's name, its whole header, or the assembly that the name holds."""
        return self._label([name, " ".join(header.split()), name.partition(";")[0]], name)

    def has_record(self, name: str) -> bool:
        return self._taxa.get(name) is not None

    def of_genome(self, path: PurePosixPath) -> Label | None:
        """An id is a file's name with or without its endings, its folder, or its assembly."""
        names = [str(path), path.name, re.sub(COMPRESSED, "", path.name), name_of_file(path.name)]
        return self._label([*names, path.parent.name], f"{path.name} {path.parent.name}")

    def _label(self, ids: list[str], with_assembly: str) -> Label | None:
        taxa = [(name, self._taxa.get(name)) for name in ids]
        if assembly := ASSEMBLY.search(with_assembly):
            taxa.append((assembly[0], self._taxa.of_assembly(assembly[0])))
        found, taxon = next((pair for pair in taxa if pair[1]), ("", None))
        if not taxon:
            return None
        place = f"{self.name}: {found[:60]!r}"
        if taxon.isdecimal():
            return checked_label(None, taxon, place)
        return database_label(taxon, place)

    @cached_property
    def _taxa(self) -> TaxaById:
        return TaxaById(self._all_rows(), self.name)

    def _all_rows(self) -> Iterator[tuple[int, str, str]]:
        for file in self._files:
            with file.parsing():
                yield from _rows(file)


def _rows(file: InputFile) -> Iterator[tuple[int, str, str]]:
    lines = ((n, line) for n, line in enumerate(table_lines(file, _LIMIT), 1) if line.strip())
    start = list(islice(lines, _MAX_TITLE_LINES))
    title, separator = "", "\t"
    read: _RowReader = _without_header
    for place, (_, line) in enumerate(start):
        if re.search(r"\t[^\t]*(;|[a-z]__)", line) and not _is_comment(line):
            break  # This is a row of data, so there is no header.
        if header := _header(line):
            title, (separator, read), start = line.strip(), header, start[place + 1 :]
            break
    # Tables that were joined with `cat` repeat their header.
    body = (
        row for row in chain(start, lines) if row[1].strip() != title and not _is_comment(row[1])
    )
    rows = ((number, _cells(line, separator)) for number, line in body)
    for number, cells in refusing_joined(rows, _is_taxonomy_line, file.name):
        if len(cells) < 2:
            raise InvalidInput(f"{file.name}: line {number} is not a name, a tab and a lineage")
        name, taxon = read(cells)
        if name and taxon:
            refuse_error(name, f"{file.name}: line {number}: the id")
            yield number, " ".join(name.removeprefix(">").split()), taxon


def _is_comment(line: str) -> bool:
    """A line that starts with `#` is a comment, unless it is an error such as `#N/A`."""
    return line[0] == "#" and (line.startswith("##") or not is_error(re.split("[\t,;]", line)[0]))


def _cells(line: str, separator: str) -> list[str]:
    if separator == "\t":  # RDP has quotation marks inside its lineages, so these are not CSV.
        return [cell.strip().strip('"') for cell in line.split("\t")]
    cells = next(csv.reader([line[: csv.field_size_limit()].strip()], delimiter=separator), [])
    return [cell.strip() for cell in cells]


def _header(line: str) -> tuple[str, _RowReader] | None:
    """If the line names the columns: the separator, and how to read the rows under it."""
    for separator in "\t,;":
        columns = list(map(column_name, _cells(line, separator)))
        ranks = set(columns) & set(RANK_COLUMNS)
        named = {*columns[1:]} & {*_LINEAGE_COLUMNS, *_TAXID_COLUMNS}
        if named or len(ranks) > 1:
            return separator, _with_header(columns, separator)
    return None


def _with_header(columns: list[str], separator: str) -> _RowReader:
    id_column = next((name for name in _ID_COLUMNS if name in columns), columns[0])
    lineage_column = next((name for name in _LINEAGE_COLUMNS if name in columns[1:]), None)
    taxid_column = next((name for name in _TAXID_COLUMNS if name in columns[1:]), "")

    def read(cells: list[str]) -> tuple[str, str]:
        if id_column in RANK_COLUMNS:  # R's write.table gives the row names no title.
            ranks = dict(zip(columns, cells[1:], strict=False))
            return cells[0], lineage_in_columns(ranks.get) or ""
        row = dict(zip(columns, cells, strict=False))
        name = row.get(id_column, "")
        if columns[:3] == ["primaryaccession", "start", "stop"]:  # SILVA's taxmap
            name = ".".join(cells[:3])
        if lineage_column and separator == ";" and columns[-1] == lineage_column:
            return name, ";".join(cells[len(columns) - 1 :])
        if lineage_column:
            return name, row.get(lineage_column, "")
        return name, lineage_in_columns(row.get) or row.get(taxid_column, "")

    return read


def _without_header(cells: list[str]) -> tuple[str, str]:
    """An id and a lineage, whose taxa may each have a cell. A confidence may follow."""
    if ";" in cells[1] or cells[1].isdecimal():
        return cells[0], cells[1]
    names = [cells[1], *(cell for cell in cells[2:] if not re.fullmatch(r"[\d.,eE+-]+", cell))]
    return cells[0], ";".join(names).rstrip(";")


def _is_taxonomy_line(cells: list[str]) -> bool:
    """The second cell must have letters, unlike a confidence or an empty cell."""
    return len(cells) >= 2 and any(map(str.isalpha, cells[1]))
