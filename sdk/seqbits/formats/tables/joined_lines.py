"""Finds two lines that ran together when `cat` joined a file without a final newline.

In a file without a header, such a line can parse without error and give a wrong result.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise

from seqbits.errors import InvalidInput

NumberedCells = tuple[int, list[str]]


def refusing_joined(
    lines: Iterable[NumberedCells], is_line: Callable[[list[str]], bool], source: str
) -> Iterator[NumberedCells]:
    """Refuse a line that has the cells of its two neighbours, and ends with a valid line."""
    above = 0
    for (number, cells), (_, below) in pairwise(chain(lines, [(0, [])])):
        first, second = above or len(below), len(below) or above
        if len(cells) == first + second - 1 > second and is_line(cells[-second:]):
            raise InvalidInput(
                f"{source}: line {number} looks like two lines run together, "
                "as when a file without a final line end is joined to another"
            )
        yield number, cells
        above = len(cells)
