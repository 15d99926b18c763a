"""A request's sequence as the codes that kernels read, whether it came packed or as text."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from seqbits.sequences.chunks import Records
from seqbits.sequences.packed import PackedReads
from seqbits_common.jit.compiler import kernel
from seqbits_common.jit.encoding import UNKNOWN, Codes, encode


def codes_of(records: Records, mask_lowercase: bool = False) -> Codes:
    """A code for each base. Only text has case: a client masks bases before it packs them."""
    if isinstance(records, PackedReads):
        # To numba a writable array is another type, and so another compilation.
        packed, fours = records.bases.view(), np.empty(records.bases.size, np.uint32)
        packed.flags.writeable = False
        _unpack(packed, records.unknown.flatten(), fours)
        return fours.view(np.uint8)[: records.size]
    letters = records.as_text().bases
    codes = encode(letters)
    if mask_lowercase:
        np.putmask(codes, np.frombuffer(letters, np.uint8) >= ord("a"), UNKNOWN)
    return codes


def in_blocks(pieces: Iterable[Codes], size: int) -> Iterator[Codes]:
    """Blocks of this size and a shorter last one, however the pieces were cut."""
    waiting: list[Codes] = []
    held = 0
    for piece in pieces:
        waiting.append(piece)
        held += piece.size
        while held >= size:
            codes = np.concatenate(waiting)
            yield codes[:size]
            waiting, held = [codes[size:]], held - size
    if held:
        yield np.concatenate(waiting)


@kernel
def _unpack(packed: NDArray[np.uint8], edges: NDArray[np.int64], fours: NDArray[np.uint32]) -> None:
    """Write four codes for each byte. `edges` has the start and the end of each unknown run."""
    # Shifts vectorise; a lookup table does not.
    for place in range(packed.size):
        byte = np.uint32(packed[place])
        fours[place] = (byte | byte << 6 | byte << 12 | byte << 18) & 0x0303_0303
    codes = fours.view(np.uint8)
    for run in range(0, edges.size, 2):
        codes[edges[run] : edges[run + 1]] = UNKNOWN
