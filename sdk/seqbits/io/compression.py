"""Opens plain or compressed files, and refuses those that are cut short or damaged."""

import hashlib
import io
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from xopen import xopen

from seqbits.errors import InvalidInput

_BGZF_HEADER = re.compile(rb"\x1f\x8b\x08\x04.{8}BC\x02\0(?!\x1b\0)(..)", re.DOTALL)
_LARGEST_BLOCK = 2**16
_FASTQ_OR_EMPTY = re.compile(rb"(?:\xef\xbb\xbf)?\s*@|\Z")
# pzstd starts its files with a skippable frame (RFC 8878), which xopen does not take for zstd.
_SKIPPABLE_FRAME = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")


@contextmanager
def decompressed(
    path: Path, name: str, digests: dict[Path, str] | None = None
) -> Iterator[io.BufferedReader]:
    """If the file is read to its end, `digests` gets its SHA-256, which saves a second pass."""
    # With no name, xopen goes by the content. Browsers unpack a file and keep its `.gz`.
    descriptor = os.open(path, os.O_RDONLY)
    if digests is None or path in digests:
        file = io.FileIO(descriptor)
    else:
        file = _Hashed(descriptor, partial(digests.__setitem__, path))
    with _Compressed(file) as raw:
        is_zstd = _SKIPPABLE_FRAME.match(raw.peek())
        with xopen(raw, "rb", threads=0, format="zst" if is_zstd else None) as stream:
            content: io.BufferedReader = io.BufferedReader(_Decompressed(name, stream, raw))
            # bcl2fastq2 never writes the last block, and a FASTQ record shows where it was cut.
            if _lacks_last_block(raw.fileno()) and not _FASTQ_OR_EMPTY.match(content.peek()):
                raise InvalidInput(f"{name}: cut short; it lacks the block that ends a BGZF file")
            yield content


def bgzf_blocks_throughout(path: Path, count: int) -> Iterator[bytes]:
    """The content of at most `count` evenly spaced blocks. Damage is left for a reader to find."""
    size, done = path.stat().st_size, 0
    with path.open("rb") as file:
        for place in (size * number // count for number in range(count)):
            start = max(place, done)
            data = os.pread(file.fileno(), 2 * _LARGEST_BLOCK, start)
            if block := _BGZF_HEADER.search(data):
                done = start + _end_of(block)
                with suppress(zlib.error):
                    inflater = zlib.decompressobj(wbits=31)
                    yield inflater.decompress(data[block.start() :], _LARGEST_BLOCK)


def _lacks_last_block(descriptor: int) -> bool:
    """A killed BGZF writer leaves valid gzip, but its last block is not the empty one."""
    start = max(0, os.fstat(descriptor).st_size - _LARGEST_BLOCK)
    tail = os.pread(descriptor, _LARGEST_BLOCK, start)
    return any(_end_of(block) == len(tail) for block in _BGZF_HEADER.finditer(tail))


def _end_of(block: re.Match[bytes]) -> int:
    return block.start() + int.from_bytes(block[1], "little") + 1


class _Hashed(io.FileIO):
    def __init__(self, descriptor: int, on_end: Callable[[str], None]) -> None:
        super().__init__(descriptor)
        self._digest, self._on_end = hashlib.sha256(), on_end

    def readinto(self, buffer: Any) -> int:
        if size := super().readinto(buffer) or 0:
            self._digest.update(memoryview(buffer)[:size])
        else:
            self._on_end(self._digest.hexdigest())
        return size


class _Compressed(io.BufferedReader):
    has_more = False
    """Whether the last `read` gave data. lzma and bz2 stop silently at a damaged later stream."""

    def read(self, size: int | None = -1) -> bytes:
        self.has_more = bool(data := super().read(size))
        return data


class _Decompressed(io.RawIOBase):
    """Turns the errors of every decompressor into one, which names the file."""

    def __init__(self, name: str, stream: Any, raw: _Compressed) -> None:
        self._name, self._stream, self._raw = name, stream, raw

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            if not (size := self._stream.readinto(buffer)) and self._raw.has_more:
                raise ValueError("other data follows the compressed data")
        except Exception as error:
            raise InvalidInput(f"{self._name}: cut short or damaged ({error})") from error
        return int(size)
