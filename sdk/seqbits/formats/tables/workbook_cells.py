"""The text of a workbook's cells, as Excel shows it.

No library's reader will do. calamine knows no formats or formulas. openpyxl streams no merged
cells, and builds objects for all else that a file holds, such as millions of styles.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601

from seqbits.formats.tables.cell_errors import UNCALCULATED
from seqbits.formats.tables.workbook_parts import (
    MAX_DESCRIPTIVE_TAGS,
    WORKBOOK_PART,
    Element,
    WorkbookParts,
)

_COLUMNS = 2**14
_LONGEST_FORMAT = 255
_TRUE = ("1", "true")
_LINE_BREAKS = re.compile(r"(?:[\r\n]|(?<!_x005F)_x000D_)+")


class SheetRow(NamedTuple):
    number: int
    cells: dict[int, str]
    """The cells that are not empty, by column. Rows and columns count from 1."""


class MergedRange(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


class WorkbookCells:
    def __init__(self, parts: WorkbookParts) -> None:
        self._parts = parts
        self._epoch, self._is_calculated = WINDOWS_EPOCH, True
        self.worksheets: dict[str, str] = {}
        """The part of each visible worksheet, by its title."""
        related = parts.relationships()
        for _, name, attributes, _ in parts.elements(WORKBOOK_PART, MAX_DESCRIPTIVE_TAGS):
            if name == "sheet" and attributes.get("state", "visible") == "visible":
                [key] = (value for key, value in attributes.items() if key.endswith(":id"))
                if related[key].kind == "worksheet":
                    self.worksheets[attributes["name"]] = related[key].part
            elif name == "workbookPr" and attributes.get("date1904") in _TRUE:
                self._epoch = MAC_EPOCH
            elif name == "calcPr" and attributes.get("fullCalcOnLoad") in _TRUE:
                self._is_calculated = False
        of_kind = dict(related.values())
        strings, styles = of_kind.get("sharedStrings"), of_kind.get("styles")
        self._strings = list(self._shared_strings(strings)) if strings else []
        self._formats = list(self._number_formats(styles)) if styles else []

    def contents(self, part: str) -> Iterator[SheetRow | MergedRange]:
        """A worksheet's rows that are not empty, and its merged ranges."""
        row = column = 0
        cells: dict[int, str] = {}
        texts = defaultdict[str, list[str]](list)
        is_formula = False
        for element in self._parts.elements(part):
            parent, name, attributes, text = element
            if _is_text(element) or (parent, name) == ("c", "v"):
                texts[name].append(text)
            elif (parent, name) == ("c", "f"):
                is_formula = True
            elif (parent, name) == ("row", "c"):
                place = attributes.get("r")
                column = coordinate_to_tuple(place)[1] if place else column + 1
                if column > _COLUMNS:
                    raise ValueError("a cell is past the last column")
                # Some programs store a value beside an inline text. The text is the cell's content.
                stored = texts["t"] or texts["v"]
                if is_formula and not self._is_result(attributes, stored):
                    cells[column] = UNCALCULATED
                elif shown := self._shown(attributes, "".join(stored)):
                    cells[column] = shown
                texts, is_formula = defaultdict(list), False
            elif (parent, name) == ("sheetData", "row"):
                above, row = row, int(float(attributes.get("r", row + 1)))
                if row <= above:
                    raise ValueError(f"row {row} is out of order")
                if cells:
                    yield SheetRow(row, cells)
                cells, column = {}, 0
            elif name == "mergeCell":
                left, top, right, bottom = range_boundaries(attributes["ref"])
                yield MergedRange(left or 1, top or 1, right or _COLUMNS, bottom or row)

    def _shared_strings(self, part: str) -> Iterator[str]:
        runs: list[str] = []
        for element in self._parts.elements(part):
            if _is_text(element):
                runs.append(element.text)
            elif element.name == "si":
                yield _in_one_line("".join(runs))
                runs.clear()

    def _number_formats(self, part: str) -> Iterator[str]:
        """Yield the number format of each cell style."""
        formats = dict(BUILTIN_FORMATS)
        for parent, name, attributes, _ in self._parts.elements(part, MAX_DESCRIPTIVE_TAGS):
            if (parent, name) == ("numFmts", "numFmt"):
                formats[int(attributes["numFmtId"])] = attributes["formatCode"][:_LONGEST_FORMAT]
            elif (parent, name) == ("cellXfs", "xf"):
                yield formats.get(int(attributes.get("numFmtId", 0)), "")

    def _is_result(self, attributes: dict[str, str], stored: list[str]) -> bool:
        """A program that cannot calculate stores nothing, or stores 0 and asks Excel to do it."""
        if stored == [""]:
            return self._is_calculated and attributes.get("t") == "str"
        return bool(stored) and (self._is_calculated or stored != ["0"])

    def _shown(self, attributes: dict[str, str], stored: str) -> str:
        if not stored:
            return ""
        match attributes.get("t", "n"):
            case "n":
                style = int(attributes.get("s") or 0)
                return self._number(stored, self._formats[style] if style else "")
            case "s":
                return self._strings[int(stored)]
            case "b":
                return str(stored in _TRUE)
            case "d":
                return _date(from_ISO8601(stored))
        return _in_one_line(stored)

    def _number(self, stored: str, number_format: str) -> str:
        """The number 7 in the format `000` is the id 007."""
        number = int(stored) if stored.isdecimal() else float(stored)
        if is_date_format(number_format):
            try:
                return _date(from_excel(number, self._epoch, is_timedelta_format(number_format)))
            except (OverflowError, ValueError):
                return "#VALUE!"
        if number % 1:
            return str(number)
        width = len(number_format) if re.fullmatch("0{1,30}", number_format) else 0
        return str(int(number)).zfill(width)


def _is_text(element: Element) -> bool:
    """A text may be in several runs. Its phonetic guide, in `rPh`, is not shown."""
    return element.name == "t" and element.parent != "rPh"


def _in_one_line(text: str) -> str:
    return _LINE_BREAKS.sub(" ", text).replace("_x005F_", "_")


def _date(value: object) -> str:
    return str(value).removesuffix(" 00:00:00" if isinstance(value, datetime) else "")
