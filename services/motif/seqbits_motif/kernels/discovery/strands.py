"""Sequences laid out for the sampler.

Each sequence is followed by an unknown base and its reverse complement, so that a site on either
strand is just a position. It is then padded with unknown bases to a whole number of vectors.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit import lanes
from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_common.jit.encoding import UNKNOWN, Codes
from seqbits_motif.kernels.discovery.packed import count_pairs

LANES = lanes.BYTES // 2
"""How many adjacent windows are scored at once."""

STEPS_PER_NAT = 32
"""Scores are integers in this unit. Those of the widest window still fit 16 bits."""

_MAX_ROOM = 1000


class Strands(NamedTuple):
    codes: NDArray[np.int16]
    surprise: NDArray[np.int16]
    """The running sum of -log P(base) under the background, before each position. It wraps
    around, which leaves the difference across a window right."""
    room: NDArray[np.int16]
    """How many known bases there are in a row from each position on."""
    starts: NDArray[np.int64]
    """[sequences + 1]"""
    log_positions: NDArray[np.float64]
    """[sequences]: the log of the number of start positions: the known bases on all strands."""
    lengths: NDArray[np.int64]
    """[sequences]"""
    preference: NDArray[np.int16]
    """The log prior of a site at each position, against a uniform one. If it is uniform, this is
    one vector of zeros."""


@kernel
def lay_out(
    codes: Codes,
    offsets: NDArray[np.int64],
    shared: NDArray[np.float64],
    shared_weight: float,
    strands: Strands,
) -> None:
    """Fill `strands`, whose `starts` are set and whose `codes` are all unknown.

    Each strand's background is its own first-order Markov chain, shrunk toward the `shared` one
    [strands, 5, 4], which counts for `shared_weight` observations after each base.
    """
    pairs = np.empty((5, 5))
    surprises = np.zeros((5, 5), np.int16)
    reverse = np.empty(codes.size, np.uint8)
    for sequence in range(offsets.size - 1):
        bases = codes[offsets[sequence] : offsets[sequence + 1]]
        known = 0
        for position in range(bases.size):
            code = bases[bases.size - 1 - position]
            reverse[position] = UNKNOWN if code == UNKNOWN else 3 - code
            known += code != UNKNOWN
        strands.log_positions[sequence] = np.log(max(known * len(shared), 1))
        for strand in range(len(shared)):
            read = reverse[: bases.size] if strand else bases
            count_pairs(read, pairs)
            _fit_background(pairs, shared[strand], shared_weight, surprises)
            _write(read, surprises, strands.starts[sequence] + strand * (bases.size + 1), strands)


@kernel
def spread_preference(
    table: NDArray[np.int16], origins: NDArray[np.int64], strands: Strands
) -> None:
    """Fill `strands.preference` from `table` [strands, offsets], whose ends stand for any beyond.

    `origins` [sequences, strands] is the offset in the table of each strand's first base.
    """
    for sequence, length in enumerate(strands.lengths):
        for strand in range(len(table)):
            row, origin = table[strand], origins[sequence, strand]
            target = strands.preference[strands.starts[sequence] + strand * (length + 1) :]
            if origin >= 0 and origin + length <= row.size:
                source = row[origin:]
                for position in range(length):
                    target[position] = source[position]
            else:
                for position in range(length):
                    target[position] = row[min(max(origin + position, 0), row.size - 1)]


@inline_kernel
def _fit_background(
    pairs: NDArray[np.float64],
    shared: NDArray[np.float64],
    shared_weight: float,
    surprises: NDArray[np.int16],
) -> None:
    for base in range(4):
        # After an unknown base there is no context, so the strand's composition is used.
        for previous in range(4):
            pairs[UNKNOWN, base] += pairs[previous, base]
    for previous in range(5):
        total = pairs[previous, 0] + pairs[previous, 1] + pairs[previous, 2] + pairs[previous, 3]
        for base in range(4):
            count = pairs[previous, base] + shared_weight * shared[previous, base]
            surprises[previous, base] = (
                np.log((total + shared_weight) / count) * STEPS_PER_NAT + 0.5
            )


@inline_kernel
def _write(bases: Codes, surprises: NDArray[np.int16], start: int, strands: Strands) -> None:
    codes, surprise, room = strands.codes[start:], strands.surprise[start:], strands.room[start:]
    previous, running = UNKNOWN, 0
    for position in range(bases.size):
        codes[position] = bases[position]
        running += surprises[previous, bases[position]]
        surprise[position + 1] = running
        previous = bases[position]
    known = 0
    for position in range(bases.size - 1, -1, -1):
        known = 0 if bases[position] == UNKNOWN else min(known + 1, _MAX_ROOM)
        room[position] = known
