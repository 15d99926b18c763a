"""Writing Excel workbooks. Their cells are typed, so Excel does not turn the id 007 into 7."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path

from seqbits.results.sections import Table

# A fixed date, so that the same tables always give the same bytes.
_CREATED = datetime(2000, 1, 1)
_COLUMN_WIDTH = 16
_SHEET_ROWS = 2**20 - 1  # Under the header. XlsxWriter silently drops any more.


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
                        sheet.write_string(row, column, cell)
                    elif cell is not None:
                        sheet.write_number(row, column, cell)


def _sheets(tables: Mapping[str, Table]) -> Iterator[tuple[str, Table]]:
    """A table that is too long for one worksheet continues in `TITLE 2`."""
    for title, table in tables.items():
        for number, first in enumerate(range(0, max(len(table.rows), 1), _SHEET_ROWS), 1):
            part = Table(table.columns, table.rows[first : first + _SHEET_ROWS])
            yield title if number == 1 else f"{title} {number}", part
