"""A reference's sequence as the store keeps it: blocks of codes, at two bits a base."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqbits.errors import LimitExceeded
from seqbits.sequences.chunks import Chunk
from seqbits_classify.panel.contents import StoredSequence
from seqbits_common.jit.encoding import UNKNOWN, Codes, encode

BLOCK_CODES = 1 << 23
MAX_REFERENCE_BASES = 10_000_000_000
RECORD_START = 2 * UNKNOWN
"""A code before each record. Kernels take it for an unknown base, so no window spans two."""

_UNPACKED = (np.arange(256)[:, None] >> [0, 2, 4, 6] & 3).astype(np.uint8).view(np.uint32).ravel()
"""The four codes of each byte, as one item."""


class PackedBlock(NamedTuple):
    bases: bytes
    """The low two bits of each code, four codes a byte."""
    marks: bytes
    """The other bits, a byte for each code, deflated. Nearly all are zero."""


class SequenceReader:
    """Cuts one reference's records into blocks, and measures them on the way."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._digest = hashlib.sha256()
        self._bases = self._records = self._known = self._gc = 0

    def blocks(self, chunks: Iterable[Chunk]) -> Iterator[Codes]:
        """Blocks of `BLOCK_CODES` and a shorter last one, however the chunks were cut."""
        pieces: list[Codes] = []
        held = 0
        for chunk in chunks:
            pieces.append(self._measured(chunk))
            held += pieces[-1].size
            while held >= BLOCK_CODES:
                codes = np.concatenate(pieces)
                yield codes[:BLOCK_CODES]
                pieces, held = [codes[BLOCK_CODES:]], held - BLOCK_CODES
        if held:
            yield np.concatenate(pieces)

    @property
    def sequence(self) -> StoredSequence:
        digest = self._digest.hexdigest()
        return StoredSequence(digest, self._bases, self._records, self._known, self._gc)

    def _measured(self, chunk: Chunk) -> Codes:
        codes = marked_codes(chunk)
        self._digest.update(codes.data)
        self._bases += len(chunk.bases)
        self._records += len(chunk.starts)
        self._known += int(np.count_nonzero(codes < UNKNOWN))
        self._gc += int(np.count_nonzero((codes == 1) | (codes == 2)))
        if self._bases + self._records > MAX_REFERENCE_BASES:
            raise LimitExceeded(f"{self._name!r} is longer than {MAX_REFERENCE_BASES:,} bases")
        return codes


def marked_codes(chunk: Chunk) -> Codes:
    """The chunk's codes, with `RECORD_START` before each record."""
    codes = encode(chunk.bases)
    marked = np.full(codes.size + chunk.starts.size, RECORD_START, np.uint8)
    for marks, (start, stop) in enumerate(pairwise([0, *chunk.starts.tolist(), codes.size])):
        marked[start + marks : stop + marks] = codes[start:stop]
    return marked


def pack_block(codes: Codes) -> PackedBlock:
    low = np.zeros(-(-codes.size // 4) * 4, np.uint8)
    low[: codes.size] = codes & 3
    bases = low[0::4] | low[1::4] << 2 | low[2::4] << 4 | low[3::4] << 6
    return PackedBlock(bases.tobytes(), zlib.compress((codes >> 2).tobytes(), level=1))


def unpack_block(block: PackedBlock) -> Codes:
    marks = np.frombuffer(zlib.decompress(block.marks), np.uint8)
    low: Codes = _UNPACKED.take(np.frombuffer(block.bases, np.uint8)).view(np.uint8)
    return low[: marks.size] | marks * np.uint8(UNKNOWN)
