"""BED: annotations in, regions out. And chrom.sizes, which tools for BED ask for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from seqbits.errors import InvalidInput
from seqbits.formats.tables.joined_lines import NumberedCells, refusing_joined
from seqbits.io.inputs import LARGE_TEXT, InputFile
from seqbits.results.repeats import Rows
from seqbits.results.tracks import Track

# pandas writes 100000 as 100000.0, and R as 1e+05.
_POSITION = re.compile(r"\d{1,12}(\.0)?|\d(\.\d+)?e\+0\d")


class Feature(NamedTuple):
    start: int
    end: int
    name: str


def read_features(file: InputFile) -> dict[str, list[Feature]]:
    """The features of each record."""
    features: dict[str, list[Feature]] = defaultdict(list)
    for _, start, end, cells in bed_rows(file):
        name = "".join(cells[3:4])
        features[cells[0]].append(Feature(start, end, "" if name == "." else name))
    return dict(features)


def bed_rows(file: InputFile) -> Iterator[tuple[str, int, int, list[str]]]:
    """Each line's place for messages, its start and end, and all of its cells."""
    with file.parsing():
        for number, cells in refusing_joined(_lines(file), _is_line, file.name):
            _, first, last, *_ = *cells, "", ""
            if _is_title(first):
                continue
            place = f"{file.name}: line {number}"
            if not last:
                raise InvalidInput(f"{place} is not BED: it needs a record, a start and an end")
            start, end = _position(first, place), _position(last, place)
            if start > end:
                raise InvalidInput(f"{place} starts at {start}, after its end")
            yield place, start, end, cells


def region_lines(track: Track) -> str:
    """BED5. Each region is named by its mean bits, which browsers then show beside it."""
    return "".join(
        f"{track.name}\t{start}\t{end}\t{mean_bits:.3f}\t{score}\n"
        for start, end, mean_bits, score in track.regions.tolist()
    )


def write_ranges(path: Path, names: Sequence[str], ranges: Rows) -> None:
    """BED3, from rows of a record's number, a start and an end."""
    lines = (f"{names[record]}\t{start}\t{end}\n" for record, start, end in ranges.tolist())
    path.write_bytes("".join(lines).encode())


def write_sizes(path: Path, lengths: Mapping[str, int]) -> None:
    path.write_bytes("".join(f"{name}\t{length}\n" for name, length in lengths.items()).encode())


def _lines(file: InputFile) -> Iterator[NumberedCells]:
    """Columns are separated by tabs or, in a line without them, by spaces."""
    for number, line in enumerate(file.lines(LARGE_TEXT), 1):
        words = line.split()
        if words and not words[0].startswith("#") and words[0] not in ("track", "browser"):
            cells = line.split("\t") if line.count("\t") >= 2 else words
            yield number, [cell.strip().strip('"') for cell in cells]


def _is_line(cells: list[str]) -> bool:
    return len(cells) >= 3 and (_is_title(cells[1]) or all(map(_POSITION.fullmatch, cells[1:3])))


def _is_title(start: str) -> bool:
    """Whether the cell is from a spreadsheet's row of titles."""
    return "start" in start.lower()


def _position(text: str, place: str) -> int:
    if not _POSITION.fullmatch(text):
        raise InvalidInput(f"{place} has {text[:40]!r} where BED has a position, such as 12000")
    return round(float(text))
