"""What the motif formats share: numbered lines, rows of numbers, and counts made from them."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput
from seqbits.io.inputs import without_file_marks

ASSUMED_SITES = 20
"""How many sites a matrix of frequencies stands for when its file does not say, as in MEME."""

Matrix = NDArray[np.float64]

_CELL = re.compile(r"""[^\s,;|:\[\]"]+""")
_NUMBER = re.compile(r"(?<![^\s,;\[])-?[\d.]")
# This matches a comma inside a number, in a row whose cells have another separator.
_COMMA_IN_NUMBER = re.compile(r'\d,\d+[\s;]+-?\d|\d[\s;]+-?\d+,\d|"-?\d+,\d+"')
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_THOUSANDS = re.compile(r"(?<![\d.])[1-9]\d{0,2},\d{3}(?!\d)")
# A spreadsheet's error in any language, such as #DIV/0!, #NAME? or #N/A, or a cell too narrow.
_FAILED_CELL = re.compile(r"#[^\sa-z,;#]+[!?]|#N/?[ADV]\b|#+[\t,;]")
_COMMENT = re.compile(r"#|;[^;]*$")  # with more semicolons, it is a spreadsheet's row
# This matches a last line without a newline, to which `cat` has joined another file.
_JOINED = re.compile(r"(?:[ACGTU]?[\d\s.\[\]]++|[A-Za-z]++)(?=>|MEME version)|//(?=\w)")
_POSITION = re.compile(r"\D*?(-?\d{1,9})(?:\.0)?")
_ROUNDING = 0.03  # how far from 1 a column of rounded frequencies may sum


@dataclass(frozen=True)
class Line:
    """A line that is not blank, without the space around it."""

    number: int
    text: str

    @cached_property
    def cells(self) -> list[str]:
        text = self.text
        if "," in text and _COMMA_IN_NUMBER.search(text):
            if '"' in text and ";" not in text and "\t" not in text:
                return [_DECIMAL_COMMA.sub(".", cell) for cell in next(csv.reader([text])) if cell]
            text = _DECIMAL_COMMA.sub(".", text)
        return _CELL.findall(text)

    @property
    def is_mostly_numbers(self) -> bool:
        """A damaged row still counts as a row, so it is reported and does not end the matrix."""
        return 2 * len(_NUMBER.findall(self.text)) >= len(self.cells)

    def fault(self, cause: str) -> InvalidInput:
        return InvalidInput(f"line {self.number}: {cause}")

    def numbers(self, cells: Sequence[str], count: int | None = None) -> list[float]:
        """Some of this line's cells as finite numbers, of which there must be `count`."""
        if "," in self.text and _COMMA_IN_NUMBER.search(self.text):
            for number in _THOUSANDS.findall(self.text):
                raise self.fault(
                    f"{number} is ambiguous; write decimals with a point, 1000 plainly"
                )
        try:
            values = list(map(float, cells))
        except ValueError:
            values = []
        if not values or not all(map(math.isfinite, values)):
            raise self.fault(f"expected a row of a motif's matrix, found {self.text[:40]!r}")
        if count is not None and len(values) != count:
            raise self.fault(f"expected {count} numbers, found {len(values)}")
        return values


def content_lines(text: str) -> list[Line]:
    """The lines that are neither blank nor comments, without a spreadsheet's empty last cells."""
    lines = []
    for number, line in enumerate(without_file_marks(text).replace("\xa0", " ").splitlines(), 1):
        joint = joined.end() if (joined := _JOINED.match(line)) else 0
        for piece in filter(None, (line[:joint].strip(), line[joint:].strip())):
            content = Line(number, piece.rstrip(",;").rstrip())
            if _COMMENT.match(piece):
                lines += _disguised_as_comment(content)
            elif _CELL.search(piece) and not piece.strip('"').startswith("sep="):
                lines.append(content)
    return lines


def _disguised_as_comment(line: Line) -> list[Line]:
    """Keep a line that starts as a comment but is a row, or names the bases in another order."""
    cells = _CELL.findall(line.text.lstrip("#"))
    is_row = len(cells) >= 4 and line.text[1] not in " \t" and line.is_mostly_numbers
    if is_row or _FAILED_CELL.match(line.text):
        return [line]
    order = "".join(cells[-4:]).upper()
    if len(cells) <= 5 and sorted(order) == list("ACGT") and order != "ACGT":
        return [Line(line.number, line.text.lstrip("#; "))]
    return []


def check_positions(labels: Sequence[tuple[Line, str]]) -> None:
    """Positions such as 1 or V1 must be consecutive. A gap means a lost row, or a total."""
    numbers = [_POSITION.fullmatch(label) for _, label in labels]
    if not numbers or not numbers[0]:
        return
    for expected, ((line, label), number) in enumerate(
        zip(labels, numbers, strict=True), int(numbers[0][1])
    ):
        if not number or int(number[1]) != expected:
            raise line.fault(f"expected position {expected}, found {label[:20]!r}")


def records(lines: Sequence[Line]) -> Iterator[tuple[Line | None, list[Line]]]:
    """Each `>` header, without that mark, and the lines under it. The first may have no header."""
    header, body = None, []
    for line in lines:
        if not line.text.startswith(">"):
            body.append(line)
            continue
        if header or body:
            yield header, body
        header, body = Line(line.number, line.text[1:].strip()), []
    if header or body:
        yield header, body


def as_word(text: str) -> str:
    return "_".join(text.split())


def are_frequencies(matrix: Matrix) -> bool:
    return bool((matrix >= 0).all() and (np.abs(matrix.sum(axis=1) - 1) <= _ROUNDING).all())


def scale_frequencies(frequencies: Matrix, sites: float) -> Matrix:
    """Counts from frequencies. If all are within rounding error of integers, they are rounded."""
    counts: Matrix = frequencies / frequencies.sum(axis=1, keepdims=True) * sites
    return counts.round() if np.abs(counts - counts.round()).max() < 1e-3 else counts


def as_counts(matrix: Matrix, start: Line) -> Matrix:
    """Counts from a [width, 4] matrix of counts, frequencies or log-odds against 0.25."""
    if (matrix < 0).any():
        for log_base in (np.log(2), 1.0):
            frequencies = 0.25 * np.exp(np.minimum(matrix * log_base, 2))
            if are_frequencies(frequencies):
                return scale_frequencies(frequencies, ASSUMED_SITES)
        raise start.fault(
            "the matrix has negative values but is not log-odds against a uniform background; "
            "give counts or frequencies"
        )
    if are_frequencies(matrix) and (matrix != matrix.round()).any():
        return scale_frequencies(matrix, ASSUMED_SITES)
    return matrix


def format_count(count: float) -> str:
    """Six decimals, or six significant digits of a count below 1."""
    return np.format_float_positional(count, precision=6, fractional=bool(count >= 1), trim="-")


def format_frequencies(frequencies: Matrix, separator: str) -> str:
    return "".join(separator.join(f"{f:.6f}" for f in row) + "\n" for row in frequencies.tolist())
