"""From two bits a base to a code for each."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import kernel
from seqbits_common.jit.encoding import UNKNOWN


@kernel
def unpack_into(
    packed: NDArray[np.uint8], edges: NDArray[np.int64], fours: NDArray[np.uint32]
) -> None:
    """Write four codes for each byte. `edges` has the start and the end of each unknown run."""
    # Shifts vectorise; a lookup table does not.
    for place in range(packed.size):
        byte = np.uint32(packed[place])
        fours[place] = (byte | byte << 6 | byte << 12 | byte << 18) & 0x0303_0303
    codes = fours.view(np.uint8)
    for run in range(0, edges.size, 2):
        codes[edges[run] : edges[run + 1]] = UNKNOWN
