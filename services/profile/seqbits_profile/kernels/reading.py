"""Runs the stages over a stretch of sequence, a block at a time, so that it stays in the cache."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.encoding import Codes
from seqbits_profile.kernels.borrowing import kernel
from seqbits_profile.kernels.counting import Counts, Table, count
from seqbits_profile.kernels.keys import Block, Keys, find_keys, i64, read_block
from seqbits_profile.kernels.mixing import Floats, mix, weigh
from seqbits_profile.kernels.tolerance import count_tolerantly

BLOCK = 2048

MODEL = np.dtype(
    [
        ("order", np.int64),
        ("inverted_repeats", np.bool_),
        ("alpha", np.float64),
        ("tolerant_alpha", np.float64),  # Zero without a tolerant model.
        ("layout", np.int64),
        ("counters", np.int64),  # In `Reader.memory`, the counters lie from here to `entries`...
        ("excess", np.int64),  # ...and their excess from here to `end`.
        ("end", np.int64),
    ]
)


class Reader(NamedTuple):
    """Everything that one direction has learned so far."""

    models: NDArray[np.void]
    memory: NDArray[np.uint8]
    history: NDArray[np.uint32]
    followers: NDArray[np.void]
    """A `FOLLOWER` for each model."""
    log_weights: Floats
    """One for each member of the mixture: each model, after its tolerant model if it has one."""
    decays: Floats
    """Powers of γ, as `decayed_sums` takes them."""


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


@kernel
def learn(reader: Reader, codes: Codes, backward: bool, change: int, scratch: Scratch) -> None:
    """Count the codes without predicting them. A `change` of -1 takes the counts back."""
    for done in range(0, codes.size, BLOCK):
        start, stop = _next_block(done, codes.size, backward)
        size = read_block(codes[start:stop], backward, reader.history, scratch.block)
        for model in reader.models:
            find_keys(scratch.block, size, model["order"], model["inverted_repeats"], scratch.found)
            count(_table(model, reader.memory), scratch.found, size, change, scratch.counts)


@kernel
def predict(
    reader: Reader, codes: Codes, backward: bool, scratch: Scratch, surprise: NDArray[np.uint16]
) -> None:
    """Predict, then count, each known base, and write its surprise at its place in `surprise`."""
    block, found, counts, tolerant_counts, chances, log_weights, sums, units = scratch
    for done in range(0, codes.size, BLOCK):
        start, stop = _next_block(done, codes.size, backward)
        size = read_block(codes[start:stop], backward, reader.history, block)
        for member in range(len(chances)):
            log_weights[member, 0] = reader.log_weights[member]
        member = 0
        for index, model in enumerate(reader.models):
            order, inverted_repeats = model["order"], model["inverted_repeats"]
            table = _table(model, reader.memory)
            find_keys(block, size, order, inverted_repeats, found)
            if model["tolerant_alpha"]:
                follower = reader.followers[index:]
                count_tolerantly(
                    table,
                    order,
                    inverted_repeats,
                    block,
                    found,
                    size,
                    follower,
                    counts,
                    tolerant_counts,
                )
                alpha = model["tolerant_alpha"]
                weigh(
                    tolerant_counts,
                    size,
                    alpha,
                    reader.decays,
                    chances[member],
                    log_weights[member],
                )
                member += 1
            else:
                count(table, found, size, i64(1), counts)
            weigh(counts, size, model["alpha"], reader.decays, chances[member], log_weights[member])
            member += 1
        mix(chances, log_weights, size, sums, units)
        for member in range(len(chances)):
            reader.log_weights[member] = log_weights[member, size]
        of_block = surprise[start:stop]
        for at in range(size):
            of_block[block.positions[at]] = units[at]


@kernel
def _next_block(done: int, length: int, backward: bool) -> tuple[int, int]:
    stop = min(done + BLOCK, length)
    return (length - stop, length - done) if backward else (done, stop)


@kernel
def _table(model: np.void, memory: NDArray[np.uint8]) -> Table:
    counters = memory[model["counters"] : model["excess"]]
    entries = memory[model["excess"] : model["end"]]
    return Table(model["layout"], counters.view(np.uint32), counters, entries.view(np.uint64))
