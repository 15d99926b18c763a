"""BED and its kin: tables of regions in, regions out. And chrom.sizes, which their tools need."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput
from seqbits.formats.tables.delimited import column_name
from seqbits.formats.tables.joined_lines import NumberedCells, refusing_joined
from seqbits.io.inputs import LARGE_TEXT, InputFile
from seqbits.results.tables import Rows
from seqbits.results.tracks import Track

# pandas writes 100000 as 100000.0, and R as 1e+05.
POSITION = re.compile(r"\d{1,12}(?:\.0)?|\d(?:\.\d+)?e\+0\d", re.ASCII)
NOT_A_ROW = re.compile(
    r'[\s"]*(?:#(?!N/A\b|[A-Z/0]+[!?][\t,;])|(?:track|browser)[\s,;"]|sep=)|[\s,;"]*$'
)
"""Matches comments (but not errors such as #N/A), genome browser settings and blank lines."""

_SPACED = re.compile(r"\s*[^\s,;]+\s+[\d.e+]+\s+\d")
_SEPARATED = re.compile(r'(?:"[^"]*"|[^",;]*)([,;]).*\1')


class Feature(NamedTuple):
    start: int
    end: int
    name: str


@dataclass(eq=False)
class RegionTable:
    """The rows of a file that are under the same titles or, with none, have as many cells."""

    source: str
    titles: tuple[str, ...]
    lines: list[int] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)
    """Each row's cells, joined by tabs, which takes far less memory than a list."""

    def place(self, row: int) -> str:
        return f"{self.source}: line {self.lines[row]}"

    def column(self, number: int) -> list[str]:
        """Return a column, counted from 0. A row that is too short has an empty cell."""
        return ["".join(row.split("\t", number + 1)[number : number + 1]) for row in self.rows]

    def positions(self, column: int, cells: list[str] | None = None) -> NDArray[np.int64]:
        """Parse a column, or the `cells` that stand for it, as positions."""
        cells = cells or self.column(column)
        for row, cell in enumerate(cells):
            if not POSITION.fullmatch(cell):
                found = repr(cell[:40]) if cell else "nothing"
                raise InvalidInput(
                    f"{self.place(row)} has {found} in column {column + 1}, "
                    "which needs a position, such as 12000"
                )
        return np.array(cells, np.float64).round().astype(np.int64)

    def spans(self, start: int, end: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The starts and ends in these columns, as they are written."""
        starts, ends = self.positions(start), self.positions(end)
        for row in np.flatnonzero(starts > ends)[:1]:
            raise InvalidInput(f"{self.place(row)} starts at {starts[row]}, after its end")
        return starts, ends


def read_tables(file: InputFile, own_kind: str = "") -> list[RegionTable]:
    """Read a file's tables. It has several if it was joined from other files."""
    tables: dict[tuple[str, ...] | int, RegionTable] = {}
    titles: tuple[str, ...] = ()
    for number, cells in refusing_joined(_lines(file, own_kind), _is_line, file.name):
        if _are_titles(cells):
            if not titles and not any(_has_span(t.rows[0].split("\t")) for t in tables.values()):
                tables.clear()  # The rows so far were a spreadsheet's heading.
            titles = tuple(map(column_name, cells))
            continue
        if (key := titles or len(cells)) not in tables:
            tables[key] = RegionTable(file.name, titles)
        tables[key].lines.append(number)
        tables[key].rows.append("\t".join(cells))
    return list(tables.values())


def titled_span(titles: Sequence[str]) -> tuple[int, int] | None:
    """The first column that is titled as a start, and the nearest that is titled as an end."""
    starts = [n for n, title in enumerate(titles) if "start" in title][:1]
    ends = [n for n, t in enumerate(titles) if ("end" in t or "stop" in t) and n not in starts]
    return (starts[0], min(ends, key=lambda n: abs(n - starts[0] - 1))) if starts and ends else None


def shows_regions(line: str) -> bool:
    """Whether the line has two numbers side by side, however written, or the titles of a span."""
    cells = _cells(line)
    return _are_titles(cells) or any(
        a[:1].isdigit() and b[:1].isdigit() for a, b in pairwise(cells[1:])
    )


def read_features(file: InputFile) -> dict[str, list[Feature]]:
    """The features of each record of a BED file."""
    rows: list[tuple[int, str, int, int, str]] = []
    with file.parsing():
        for table in read_tables(file):
            starts, ends = (edges.tolist() for edges in table.spans(1, 2))
            rows += zip(table.lines, table.column(0), starts, ends, table.column(3), strict=True)
    features: dict[str, list[Feature]] = defaultdict(list)
    for _, record, start, end, name in sorted(rows):
        features[record].append(Feature(start, end, "" if name == "." else name))
    return dict(features)


def region_lines(track: Track) -> str:
    """BED5. Each region is named by its mean bits, which browsers then show beside it."""
    return "".join(
        f"{track.name}\t{start}\t{end}\t{mean_bits:.3f}\t{score}\n"
        for start, end, mean_bits, score, *_ in track.regions.tolist()
    )


def write_ranges(path: Path, names: Sequence[str], ranges: Rows) -> None:
    """BED3, from rows of a record's number, a start and an end."""
    lines = (f"{names[record]}\t{start}\t{end}\n" for record, start, end, *_ in ranges.tolist())
    path.write_bytes("".join(lines).encode())


def write_sizes(path: Path, lengths: Mapping[str, int]) -> None:
    path.write_bytes("".join(f"{name}\t{length}\n" for name, length in lengths.items()).encode())


def _lines(file: InputFile, own_kind: str) -> Iterator[NumberedCells]:
    """Rows and titles. HOMER and UCSC write their titles as a comment, with tabs."""
    for number, line in enumerate(file.lines(LARGE_TEXT, own_kind), 1):
        if not NOT_A_ROW.match(line):
            yield number, _cells(line)
        elif line.startswith("##FASTA"):
            return
        elif line.count("\t") >= 2 and _are_titles(cells := _cells(line)):
            yield number, cells


def _cells(line: str) -> list[str]:
    """Columns are separated by tabs or, in a line without them, by commas, semicolons or spaces."""
    if line.count("\t") >= 2:
        cells = line.split("\t")
    elif not _SPACED.match(line) and (separated := _SEPARATED.match(line)):
        row = line[: csv.field_size_limit()].replace("\t", " ")
        cells = next(csv.reader([row], delimiter=separated[1], skipinitialspace=True))
    else:
        cells = line.split()
    return [cell.strip().strip('"') for cell in cells]


def _is_line(cells: list[str]) -> bool:
    return _has_span(cells) or _are_titles(cells)


def _has_span(cells: list[str]) -> bool:
    return any(all(map(POSITION.fullmatch, pair)) for pair in pairwise(cells[1:]))


def _are_titles(cells: list[str]) -> bool:
    """Whether a start and an end are named, before any number."""
    words = list(takewhile(lambda cell: not POSITION.fullmatch(cell), cells[1:]))
    return len(words) > 1 and titled_span([cell.lower() for cell in cells[:1] + words]) is not None
