"""Input files, which can always be read again: for a second pass, a retry or a checksum."""

import hashlib
import io
import os
import re
import shutil
import sys
import tempfile
import weakref
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple, Self

from seqbits.compression import decompressed
from seqbits.errors import InvalidInput, LimitExceeded


class TextLimit(NamedTuple):
    """Parsed text takes many times its size, and a small compressed file can hold a lot of it."""

    size: int
    lines: int


SMALL_TEXT = TextLimit(32 * 2**20, 1_000_000)
LARGE_TEXT = TextLimit(256 * 2**20, 4_000_000)
_LINE_BYTES = 256 * 2**10
_LINE_END = re.compile(rb"[\r\n]")


@dataclass(frozen=True)
class InputFile:
    name: str
    """What the user calls it, for messages and provenance."""
    path: Path
    spool: IO[bytes] | None = field(default=None, repr=False, compare=False)
    """The temporary file behind `path`, for what came through a pipe."""
    stored: bool = False
    """Whether it is an upload, whose path means nothing to the user."""

    @classmethod
    def of(cls, file: "File") -> "InputFile":
        """Check that a file can be read. Standard input (`-`) and other pipes are spooled."""
        if isinstance(file, InputFile):
            return file
        name = os.fspath(file)
        if name == "-":
            return _standard_input()
        try:
            with Path(name).open("rb") as stream:
                return cls(name, Path(name)) if stream.seekable() else cls.spooled(name, stream)
        except OSError as error:
            raise InvalidInput(f"{name}: {error.strerror}") from None

    @classmethod
    def spooled(cls, name: str, stream: IO[bytes]) -> Self:
        with tempfile.NamedTemporaryFile(prefix="seqbits-", delete=False) as spool:
            # Unlike the file's own clean-up, this is sure to run at exit too.
            weakref.finalize(spool, Path(spool.name).unlink, missing_ok=True)
            shutil.copyfileobj(stream, spool)
        return cls(name, Path(spool.name), spool)

    def open(self) -> AbstractContextManager[io.BufferedReader]:
        """The decompressed bytes."""
        return decompressed(self.path, self.name)

    def open_text(self, limit: TextLimit = SMALL_TEXT) -> IO[str]:
        """The whole of a UTF-8 file, with every kind of line end as a newline."""
        with self.open() as stream:
            content = stream.read(limit.size + 1)
        if len(content) > limit.size:
            raise LimitExceeded(f"{self.name}: past the limit of {limit.size >> 20} MiB")
        if max(content.count(b"\n"), content.count(b"\r")) > limit.lines:
            raise LimitExceeded(f"{self.name}: past the limit of {limit.lines:,} lines")
        if _has_long_line(content):
            raise LimitExceeded(f"{self.name}: a line is past the limit of {_LINE_BYTES >> 10} KiB")
        if b"\0" in content:
            raise InvalidInput(f"{self.name}: not plain text; save it as text or CSV, in UTF-8")
        try:
            content.decode()
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise InvalidInput(
                f"{self.name}: line {line} is not UTF-8 text; save the file as UTF-8"
            ) from None
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig")

    def sha256(self) -> str:
        with self.path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()


def _has_long_line(content: bytes) -> bool:
    """Looks for a block without a line's end, so a line up to twice the limit may pass."""
    starts = range(0, len(content) - _LINE_BYTES, _LINE_BYTES)
    return not all(_LINE_END.search(content, start, start + _LINE_BYTES + 1) for start in starts)


File = str | os.PathLike[str] | InputFile


@cache
def _standard_input() -> InputFile:
    return InputFile.spooled("-", sys.stdin.buffer)
