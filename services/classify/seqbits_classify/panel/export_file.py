"""The file that holds an exported panel. Its layout is a promise: later releases must read it.

After the line `seqbits-panel 1` come frames: a letter, a length in four bytes (little-endian), and
that many bytes. Each version is given by what it changes:

- `B` is a block of sequence: the length of its bases in four bytes, its bases, and its marks.
- `S` ends a sequence, which is made of the blocks since the last one.
- `T` and `R` are JSON lists of taxa and of references. Each is a key and its fields, or null
  if it is removed: `[taxid, [parent, rank, name]]` and `[name, [taxid, digest of the sequence]]`.
- `V` is the JSON of the version that those changes make.
- `E` ends the file, with the SHA-256 of every byte before that frame.
"""

import hashlib
import struct
import zlib
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import NamedTuple

from seqbits.errors import Conflict, InvalidInput
from seqbits_classify.panel.blocks import BLOCK_CODES, PackedBlock

_MAGIC = b"seqbits-panel "
_FIRST_LINE = _MAGIC + b"1\n"
_HEAD = struct.Struct("<cI")
_LENGTH = struct.Struct("<I")
_MAX_FRAME_BYTES = 16 * 2**20


class FrameKind(bytes, Enum):
    BLOCK = b"B"
    SEQUENCE = b"S"
    TAXA = b"T"
    REFERENCES = b"R"
    VERSION = b"V"
    END = b"E"


class Frame(NamedTuple):
    kind: FrameKind
    data: bytes = b""


def damaged(cause: str) -> InvalidInput:
    return InvalidInput(f"the file is damaged, so nothing was imported: {cause}")


def encoded(frames: Iterable[Frame]) -> Iterator[bytes]:
    checksum = hashlib.sha256(_FIRST_LINE)
    yield _FIRST_LINE
    for kind, data in frames:
        checksum.update(frame := _HEAD.pack(kind.value, len(data)) + data)
        yield frame
    yield _HEAD.pack(FrameKind.END.value, checksum.digest_size) + checksum.digest()


def decoded(pieces: Iterable[bytes]) -> Iterator[Frame]:
    """The frames of a file that arrives in pieces. The checksum is checked only after the last."""
    file = _Pieces(iter(pieces))
    if (line := file.read(len(_FIRST_LINE))) != _FIRST_LINE:
        if line.startswith(_MAGIC) and line[len(_MAGIC) :][:1] in b"2 3 4 5 6 7 8 9".split():
            raise Conflict("this file was exported by a later seqbits; upgrade the service")
        raise InvalidInput("this is not a file from `seqbits panel export`")
    checksum = hashlib.sha256(line)
    while True:
        letter, size = _HEAD.unpack(head := file.read_all(_HEAD.size))
        if letter not in list(FrameKind) or size > _MAX_FRAME_BYTES:
            raise damaged("it has a part of no known kind or size")
        data = file.read_all(size)
        if letter == FrameKind.END:
            break
        checksum.update(head + data)
        yield Frame(FrameKind(letter), data)
    if data != checksum.digest() or file.read(1):
        raise damaged("it does not match its checksum")


def block_frame(block: PackedBlock) -> Frame:
    return Frame(FrameKind.BLOCK, _LENGTH.pack(len(block.bases)) + block.bases + block.marks)


def block_in(frame: Frame) -> PackedBlock:
    """The frame's block, after a check that it unpacks to no more than one block's codes."""
    end = _LENGTH.size + int.from_bytes(frame.data[: _LENGTH.size], "little")
    block, inflater = (
        PackedBlock(frame.data[_LENGTH.size : end], frame.data[end:]),
        zlib.decompressobj(),
    )
    try:
        marks = inflater.decompress(block.marks, BLOCK_CODES + 1)
    except zlib.error:
        marks = b""
    is_whole = inflater.eof and 0 < len(marks) <= BLOCK_CODES
    if not is_whole or len(block.bases) != -(-len(marks) // 4) or marks.translate(None, b"\0\1\2"):
        raise damaged("a block of sequence cannot be unpacked")
    return block


class _Pieces:
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._held = bytearray()

    def read(self, size: int) -> bytes:
        while len(self._held) < size and (piece := next(self._pieces, None)) is not None:
            self._held += piece
        data = bytes(self._held[:size])
        del self._held[:size]
        return data

    def read_all(self, size: int) -> bytes:
        if len(data := self.read(size)) < size:
            raise damaged("it is cut short")
        return data
