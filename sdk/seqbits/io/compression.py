"""Reading a compressed file so that no damage to it goes unnoticed."""

import bz2
import io
import lzma
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from xopen import xopen

from seqbits.errors import InvalidInput

_BGZF_HEADER_BYTES = 18
_BGZF_END_BYTES = 28
# pzstd starts its files with a skippable frame (RFC 8878), which xopen does not take for zstd.
_SKIPPABLE_FRAME = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")


@contextmanager
def decompressed(path: Path, name: str) -> Iterator[io.BufferedReader]:
    # By descriptor, so that the content decides: browsers unpack a file and keep its `.gz`.
    with os.fdopen(os.open(path, os.O_RDONLY), "rb") as raw:
        if _is_unfinished_bgzf(raw.fileno()):
            raise InvalidInput(f"{name}: cut short; it lacks the block that ends a BGZF file")
        is_zstd = _SKIPPABLE_FRAME.match(os.pread(raw.fileno(), 4, 0))
        with xopen(raw, "rb", threads=0, format="zst" if is_zstd else None) as stream:
            if isinstance(stream, lzma.LZMAFile | bz2.BZ2File):
                # These two would take a damaged second stream for the end of the file.
                stream._buffer.raw._trailing_error = ()  # type: ignore[union-attr]
            yield io.BufferedReader(_Named(name, stream))


def _is_unfinished_bgzf(descriptor: int) -> bool:
    """BGZF is written in whole gzip members, so what a killed writer leaves is valid gzip."""
    offset, size = 0, _BGZF_END_BYTES
    while header := os.pread(descriptor, _BGZF_HEADER_BYTES, offset):
        if (header[:4], header[12:14]) != (b"\x1f\x8b\x08\x04", b"BC"):
            return False
        size = int.from_bytes(header[16:], "little") + 1
        offset += size
    return size > _BGZF_END_BYTES


class _Named(io.RawIOBase):
    """Names the file when it cannot be read. Each decompressor raises classes of its own."""

    def __init__(self, name: str, stream: Any) -> None:
        self._name = name
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._stream.readinto(buffer))
        except Exception as error:
            raise InvalidInput(f"{self._name}: cut short or damaged ({error})") from error
