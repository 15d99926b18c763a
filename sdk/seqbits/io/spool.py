"""Blocks of bytes that wait in a temporary file."""

import os
import tempfile
import weakref
from collections.abc import Iterator
from itertools import pairwise


class Spool:
    """The blocks can be read in order any number of times, also by several threads at once."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="seqbits-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._ends = [0]

    def append(self, block: bytes) -> None:
        self._ends.append(self._ends[-1] + self._file.write(block))
        self._file.flush()

    def __iter__(self) -> Iterator[bytes]:
        for start, end in pairwise(self._ends):
            yield os.pread(self._file.fileno(), end - start, start)
