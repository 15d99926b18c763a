"""Tables: read as people and spreadsheets save them, and written as tab-separated text."""

import csv
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from seqbits.errors import InvalidInput
from seqbits.inputs import InputFile

_SEPARATORS = "\t,;"
_MAX_TITLE_LINES = 50
# A sign alone is a strand, and no formula.
_FORMULA = re.compile(r"^(?=[=@]|[+-][^\t\n])", re.MULTILINE)


@dataclass(frozen=True)
class Row:
    place: str
    """The file and line, for messages."""
    cells: dict[str, str]
    """The cells that are not blank, by column: `Sample ID` is `sample_id`."""


def read_table(
    file: InputFile, required: Collection[str], aliases: Mapping[str, str] | None = None
) -> list[Row]:
    """The rows under the first line that names the required columns. Empty rows are left out.

    `aliases` maps other names that people give a column to ours.
    """
    lines = file.open_text().readlines()
    try:
        header_line, separator, columns = _find_header(lines, required, aliases or {}, file.name)
        return list(_rows(lines, header_line, separator, columns, file.name))
    except csv.Error as error:
        raise InvalidInput(
            f"{file.name}: a quotation mark or a cell is malformed ({error})"
        ) from None


def path_in_table(table: InputFile, cell: str) -> Path:
    """The file that a cell names: relative to the table, and perhaps typed on Windows."""
    folder = Path() if table.spool else table.path.parent
    # Unlike pathlib's, this leaves an unknown user's `~` as it is.
    return folder / os.path.expanduser(cell.replace("\\", "/"))  # noqa: PTH111


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a header and rows. None is an empty cell, and no text can run as a formula."""
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerow(map(inert, columns))
        writer.writerows([inert(c) if isinstance(c, str) else c for c in row] for row in rows)


def inert(text: str) -> str:
    """Put an apostrophe before each line that a spreadsheet would run as a formula.

    >>> inert("=A1"), inert("-"), inert("007")
    ("'=A1", '-', '007')
    """
    return _FORMULA.sub("'", text)


def _find_header(
    lines: list[str], required: Collection[str], aliases: Mapping[str, str], source: str
) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:_MAX_TITLE_LINES], 1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            columns = ["_".join(re.findall(r"[^\W_]+", cell.lower())) for cell in cells]
            for alias, name in aliases.items():
                if alias in columns and name not in columns:
                    columns[columns.index(alias)] = name
            if set(required) <= set(columns):
                for column in filter(None, columns):
                    if columns.count(column) > 1:
                        raise InvalidInput(f"{source}: line {number} names {column!r} twice")
                return number, separator, columns
    raise InvalidInput(f"{source}: no header line with the columns {', '.join(required)}")


def _rows(
    lines: list[str], header_line: int, separator: str, columns: list[str], source: str
) -> Iterator[Row]:
    # Strict, or a quotation mark that is never closed would swallow the rows after it.
    body = (line.rstrip(" \n") + "\n" for line in lines[header_line:])
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    for raw in reader:
        place = f"{source}: line {header_line + reader.line_num}"
        cells = [cell.strip() for cell in raw]
        if any(cells[len(columns) :]):
            raise InvalidInput(
                f"{place} has more cells than the header; quote any that holds {separator!r}"
            )
        if any(cells):
            yield Row(place, {k: v for k, v in zip(columns, cells, strict=False) if k and v})
