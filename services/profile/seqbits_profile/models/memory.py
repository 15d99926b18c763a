"""Where each model keeps its counts, and how much memory a request takes."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import OverBudget
from seqbits.parameters.profile import ContextModel, models_of
from seqbits_common.jit.arrays import CACHE_LINE
from seqbits_profile.kernels.counting import FULL, HASHED, MIN_BUCKETS, NARROW, WIDE
from seqbits_profile.kernels.reading import MODEL
from seqbits_profile.models.genome import Sizes

NAME_BYTES = 100
"""The memory reserved for each record's name. Longer names reserve more as they arrive."""

_BASES_A_BUCKET = 10  # A bucket has 16 entries. If it is fuller, searches spill into the next.
_CACHED_BYTES = 1 << 20  # A table of this size fits the cache, so it gets 32-bit counters.
_BYTES_A_BASE = 3  # Each base has a code and a 16-bit raw value.
_BYTES_A_RECORD = 300 + NAME_BYTES
_BYTES_IN_FLIGHT = 85_000_000
_BYTES_A_THREAD = 15_000_000  # Each thread holds a span that is being smoothed.


def lay_out(models: Sequence[ContextModel], bases: int) -> NDArray[np.void]:
    """A `MODEL` row for each model, with room to count this many bases."""
    rows, end = np.zeros(len(models), MODEL), 0
    for row, model in zip(rows, models, strict=True):
        row["order"], row["inverted_repeats"] = model.order, model.inverted_repeats
        row["alpha"], row["tolerant_alpha"] = model.alpha, model.tolerant_alpha or 0
        row["layout"], counter_bytes = _layout_of(model, bases)
        row["counters"], row["excess"] = end, end + counter_bytes
        # It takes `FULL` updates to give a key an entry of 8 bytes; half of the entries stay free.
        excess_lines = 0 if row["layout"] == WIDE else 2 * bases // FULL * 8 // CACHE_LINE + 2
        row["end"] = end = end + counter_bytes + excess_lines * CACHE_LINE
    return rows


def _layout_of(model: ContextModel, bases: int) -> tuple[int, int]:
    halved = model.inverted_repeats and model.order % 2 == 0
    keys = 1 << (2 * (model.order + 1) - halved)
    # Where keys recur, small counters would often overflow.
    if 4 * keys <= max(bases, _CACHED_BYTES):
        return WIDE, 4 * keys
    hashed_bytes = max(bases // _BASES_A_BUCKET, MIN_BUCKETS) * CACHE_LINE
    return (NARROW, keys) if keys <= hashed_bytes else (HASHED, hashed_bytes)


def memory_needed(models: Sequence[ContextModel], sizes: Sizes, threads: int = 1) -> int:
    """With more than one thread, the two directions run side by side, each with its own tables."""
    tables = int(lay_out(models, sizes.bases + sizes.given_bases)[-1]["end"])
    sequence = _BYTES_A_BASE * sizes.bases + sizes.given_bases + _BYTES_A_RECORD * sizes.records
    return min(threads, 2) * tables + sequence + _BYTES_IN_FLIGHT + threads * _BYTES_A_THREAD


def check_fits(models: Sequence[ContextModel], sizes: Sizes, budget: int) -> None:
    """Refuse what the budget cannot hold, and say what it could."""
    needed = memory_needed(models, sizes)
    if needed <= budget:
        return
    lengths = range(0, sizes.bases, 100_000)
    fitting = bisect_right(
        lengths, budget, key=lambda bases: memory_needed(models, replace(sizes, bases=bases))
    )
    ways = [f"these models on {lengths[fitting - 1] / 1e6:,.1f} Mb"] if fitting > 1 else []
    if memory_needed(models_of("fast"), sizes) <= budget:
        ways.append("the preset `fast`")
    for highest in sorted({model.order for model in models}, reverse=True):
        if memory_needed([model for model in models if model.order <= highest], sizes) <= budget:
            ways.append(f"only the models up to order {highest}")
            break
    raise OverBudget(
        f"profiling {sizes.bases / 1e6:,.1f} Mb needs {needed / 1e9:.2f} GB of memory, but the "
        f"server's budget is {budget / 1e9:.2f} GB (SEQBITS_MEMORY_BUDGET); "
        + (f"what would fit: {', or '.join(ways)}" if ways else "no part of it would fit")
    )
