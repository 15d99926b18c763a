"""Two lines run into one when `cat` joins a file that lacks its last line end.

A table with a header shows this as too many cells. One without has only its other lines to go by.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise

from seqbits.errors import InvalidInput

NumberedCells = tuple[int, list[str]]


def refusing_joined(
    lines: Iterable[NumberedCells], is_line: Callable[[list[str]], bool], source: str
) -> Iterator[NumberedCells]:
    """Pass the lines on, unless one is as wide as both its neighbours and ends in a line."""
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
