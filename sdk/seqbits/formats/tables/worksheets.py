"""Reading Excel workbooks. Each worksheet becomes the lines of a tab-separated table."""

import csv
import io
from collections.abc import Iterable
from xml.parsers.expat import ExpatError

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.tables.workbook_cells import MergedRange, SheetRow, WorkbookCells
from seqbits.formats.tables.workbook_parts import WorkbookParts
from seqbits.io.archives import opened_zip
from seqbits.io.inputs import InputFile, TextLimit

MAX_WORKBOOK_BYTES = 64 * 2**20
MAX_CELLS = 4_000_000
"""The most cells in a workbook, including empty ones before the last value of a row."""


def read_worksheets(file: InputFile, limit: TextLimit) -> dict[str, list[str]]:
    """The lines of each visible worksheet that is not empty, by its title."""
    budget, worksheets = _Budget(file.name, limit), {}
    with opened_zip(file, MAX_WORKBOOK_BYTES) as archive:
        try:
            book = WorkbookCells(WorkbookParts(archive, file.name))
            for title, part in book.worksheets.items():
                if rows := _rows(book.contents(part), budget):
                    worksheets[title] = list(map(_line, rows))
        except (ArithmeticError, ExpatError, LookupError, ValueError) as error:
            raise InvalidInput(f"{file.name}: cut short or damaged ({error!s:.200})") from None
    return worksheets


class _Budget:
    """Limits a workbook's expanded size, which far cells, merges and shared text inflate."""

    def __init__(self, source: str, limit: TextLimit) -> None:
        self._source = source
        self._limit = limit._replace(size=min(limit.size, MAX_WORKBOOK_BYTES))
        self._rows = self._cells = self._characters = 0

    def spend(self, *, rows: int = 0, cells: int = 0, characters: int = 0) -> None:
        self._rows += rows
        self._cells += cells
        self._characters += characters
        size, lines = self._limit
        if self._rows > lines or self._cells > MAX_CELLS or self._characters > size:
            raise LimitExceeded(
                f"{self._source}: past the limit of {lines:,} rows, {MAX_CELLS:,} cells, "
                f"or {size >> 20} MiB of text in its visible worksheets"
            )


def _rows(contents: Iterable[SheetRow | MergedRange], budget: _Budget) -> list[list[str]]:
    rows: list[list[str]] = []
    for item in contents:
        if isinstance(item, MergedRange):
            _merge(rows, item, budget)
            continue
        width, skipped = max(item.cells), item.number - 1 - len(rows)
        budget.spend(rows=skipped + 1, cells=width, characters=sum(map(len, item.cells.values())))
        rows += ([] for _ in range(skipped))
        rows.append([item.cells.get(column, "") for column in range(1, width + 1)])
    return rows


def _merge(rows: list[list[str]], merged: MergedRange, budget: _Budget) -> None:
    """Copy a merged cell's value to its first column, in each of its rows that is not empty.

    It hides whatever the cells under it hold.
    """
    covered, first = rows[merged.top - 1 : merged.bottom], merged.left - 1
    budget.spend(cells=len(covered))
    value = "".join(covered[0][first : merged.left]) if covered else ""
    for row in filter(None, covered):
        width = max(min(merged.right, len(row)), merged.left)
        budget.spend(cells=width - min(first, len(row)), characters=len(value))
        row += [""] * (first - len(row))
        row[first:width] = [value, *[""] * (width - merged.left)]


def _line(row: list[str]) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter="\t", lineterminator="\n").writerow(row)
    return line.getvalue()
