"""Reading Excel workbooks. Each worksheet becomes the lines of a tab-separated table."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.io.archives import is_zip, opened_zip, refusing_damage
from seqbits.io.inputs import InputFile

MAX_WORKBOOK_BYTES = 64 * 2**20
MAX_CELLS = 4_000_000
"""Empty cells count too, as far as the last one in each row that has a value or a format."""


def is_workbook(file: InputFile) -> bool:
    """An .xlsx file is a zip archive with a workbook in it. Any damaged archive is refused."""
    if not is_zip(file):
        return False
    with refusing_damage(file), zipfile.ZipFile(file.path) as archive:
        return "xl/workbook.xml" in archive.namelist()


def read_worksheets(file: InputFile) -> dict[str, list[str]]:
    """The lines of each visible worksheet, by its title."""
    worksheets: dict[str, list[str]] = {}
    cells = characters = 0
    with opened_zip(file, MAX_WORKBOOK_BYTES):
        for title, row in _rows(file):
            cells, characters = cells + 1 + len(row), characters + sum(map(len, row))
            if cells > MAX_CELLS or characters > MAX_WORKBOOK_BYTES:
                raise LimitExceeded(
                    f"{file.name}: past the limit of {MAX_CELLS:,} cells, "
                    f"or {MAX_WORKBOOK_BYTES >> 20} MiB of text"
                )
            line = io.StringIO()
            csv.writer(line, delimiter="\t", lineterminator="\n").writerow(row)
            worksheets.setdefault(title, []).append(line.getvalue())
    return worksheets


def _rows(file: InputFile) -> Iterator[tuple[str, list[str]]]:
    """openpyxl streams its rows. calamine would fill the rectangle out to one far-off cell."""
    import openpyxl

    with file.path.open("rb") as stream, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # About styles, which are not read.
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()
                    yield from ((sheet.title, list(map(_shown, row))) for row in sheet.rows)
        except Exception as error:  # openpyxl has no class of its own for a damaged file.
            raise InvalidInput(f"{file.name}: cut short or damaged ({error})") from None


def _shown(cell: Any) -> str:
    """The cell as Excel shows it: the number 7 in the format `000` is the id 007."""
    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and re.fullmatch("0{1,30}", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else re.sub(r"[\r\n\0]+", " ", str(value))
