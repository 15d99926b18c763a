"""Writing Excel workbooks. Their cells are typed, so Excel does not turn the id 007 into 7."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import Any

from seqbits.results.sections import Table

# A fixed date, so that the same tables always give the same bytes.
_CREATED = datetime(2000, 1, 1)
_COLUMN_WIDTH = 16
# Excel's limits. XlsxWriter silently drops whatever is past them.
_SHEET_ROWS = 2**20 - 1  # Under the header.
_SHEET_COLUMNS = 2**14
_CELL_CHARACTERS = 2**15 - 1
_KEY_COLUMNS = 2
"""The first columns say what a row is about, so each part of a wide table repeats them."""


def write_workbook(path: Path, tables: Mapping[str, Table]) -> None:
    """A worksheet for each table. Text stays text, and is never a number, a link or a formula."""
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"in_memory": True}) as book:
        book.set_properties({"created": _CREATED})
        for title, table in _sheets(tables):
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(table.columns) - 1, _COLUMN_WIDTH)
            for row, cells in enumerate([table.columns, *table.rows]):
                for column, cell in enumerate(cells):
                    if isinstance(cell, str):
                        _write_text(sheet, row, column, cell)
                    elif cell is not None:
                        sheet.write_number(row, column, cell)


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if len(text) > _CELL_CHARACTERS:
        note = f" [Cut short here: the .tsv file has all {len(text):,} characters.]"
        text = text[: _CELL_CHARACTERS - len(note)] + note
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter takes this for its own XML.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)


def _sheets(tables: Mapping[str, Table]) -> Iterator[tuple[str, Table]]:
    """A table that is too long or too wide for one worksheet continues in `TITLE 2`."""
    width = _SHEET_COLUMNS - _KEY_COLUMNS
    for title, table in tables.items():
        tops = range(0, max(len(table.rows), 1), _SHEET_ROWS)
        lefts = range(_KEY_COLUMNS, max(len(table.columns), _KEY_COLUMNS + 1), width)
        for number, (left, top) in enumerate(product(lefts, tops), 1):
            shown = slice(left, left + width)
            columns = [*table.columns[:_KEY_COLUMNS], *table.columns[shown]]
            rows = [[*r[:_KEY_COLUMNS], *r[shown]] for r in table.rows[top : top + _SHEET_ROWS]]
            yield title if number == 1 else f"{title} {number}", Table(columns, rows)
