"""Runs the stages over a stretch of sequence, a block at a time, so that it stays in the cache."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import borrowing_kernel, kernel
from seqbits_common.jit.encoding import Codes
from seqbits_common.jit.intrinsics import i64
from seqbits_profile.kernels.counting import Counts, CountTable, count
from seqbits_profile.kernels.keys import Block, Keys, find_keys, read_block
from seqbits_profile.kernels.mixing import Floats, mix, weigh
from seqbits_profile.kernels.tolerance import FOLLOWER, count_tolerantly

BLOCK = 2048  # The bases that go through the stages together.

MODEL = np.dtype(
    [
        ("order", np.int64),
        ("inverted_repeats", np.bool_),
        ("alpha", np.float64),
        ("tolerant_alpha", np.float64),  # Zero without a tolerant model.
        ("layout", np.int64),
        ("counters", np.int64),  # In `Reader.memory`, the counters lie from here to `excess`...
        ("excess", np.int64),  # ...and their excess from here to `end`.
        ("end", np.int64),
        *FOLLOWER,
    ]
)


class Reader(NamedTuple):
    """The state of the models that read in one direction."""

    models: NDArray[np.void]
    memory: NDArray[np.uint8]
    history: NDArray[np.uint32]
    log_weights: Floats
    """Each model's log weight. A tolerant model has its own, just before that of its parent."""
    decays: Floats
    """The forgetting factor's powers, γ¹ to γ¹⁶."""


class Scratch(NamedTuple):
    """The arrays that carry a block from one stage to the next."""

    block: Block
    found: Keys
    counts: Counts
    tolerant_counts: Counts
    chances: Floats
    log_weights: Floats
    sums: Floats
    units: NDArray[np.uint16]


@borrowing_kernel
def learn(reader: Reader, codes: Codes, backward: bool, change: int, scratch: Scratch) -> None:
    """Count the codes without predicting them. A `change` of -1 undoes that."""
    for done in range(0, codes.size, BLOCK):
        start, stop = _next_block(done, codes.size, backward)
        size = read_block(codes[start:stop], backward, reader.history, scratch.block)
        for model in reader.models:
            find_keys(scratch.block, size, model["order"], model["inverted_repeats"], scratch.found)
            count(_table(model, reader.memory), scratch.found, size, change, scratch.counts)


@borrowing_kernel
def predict(
    reader: Reader, codes: Codes, backward: bool, scratch: Scratch, surprise: NDArray[np.uint16]
) -> None:
    """Predict, then count, each known base, and write its information content to `surprise`."""
    block, found, counts = scratch.block, scratch.found, scratch.counts
    for done in range(0, codes.size, BLOCK):
        start, stop = _next_block(done, codes.size, backward)
        size = read_block(codes[start:stop], backward, reader.history, block)
        member = i64(0)
        for model in reader.models:
            table = _table(model, reader.memory)
            find_keys(block, size, model["order"], model["inverted_repeats"], found)
            if model["tolerant_alpha"]:
                own_counts = scratch.tolerant_counts
                count_tolerantly(table, model, block, found, size, (counts, own_counts))
                _weigh_member(reader, member, own_counts, size, model["tolerant_alpha"], scratch)
                member += 1
            else:
                count(table, found, size, i64(1), counts)
            _weigh_member(reader, member, counts, size, model["alpha"], scratch)
            member += 1
        mix(scratch.chances, scratch.log_weights, size, scratch.sums, scratch.units)
        of_block = surprise[start:stop]
        for at in range(size):
            of_block[block.positions[at]] = scratch.units[at]


@kernel
def _weigh_member(
    reader: Reader, member: int, counts: Counts, size: int, alpha: float, scratch: Scratch
) -> None:
    log_weights = scratch.log_weights[member]
    log_weights[0] = reader.log_weights[member]
    weigh(counts, size, alpha, reader.decays, scratch.chances[member], log_weights)
    reader.log_weights[member] = log_weights[size]


@kernel
def _next_block(done: int, length: int, backward: bool) -> tuple[int, int]:
    stop = min(done + BLOCK, length)
    return (length - stop, length - done) if backward else (done, stop)


@kernel
def _table(model: np.void, memory: NDArray[np.uint8]) -> CountTable:
    counters = memory[model["counters"] : model["excess"]]
    excess = memory[model["excess"] : model["end"]]
    return CountTable(model["layout"], counters.view(np.uint32), counters, excess.view(np.uint64))
