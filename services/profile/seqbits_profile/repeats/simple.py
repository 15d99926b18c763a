"""Simple repeats: tandem arrays and stretches of low complexity."""

import numpy as np

from seqbits_profile.kernels.repeats.extension import BLOCK
from seqbits_profile.kernels.repeats.information import Window, sum_background
from seqbits_profile.kernels.repeats.settings import TANDEM
from seqbits_profile.kernels.repeats.tandem import (
    ARRAY,
    SEEN_WORDS,
    Arrays,
    find_arrays,
    find_low_complexity,
    settle,
)
from seqbits_profile.repeats.copy_model import sorted_by


def simple_repeats(window: Window) -> Arrays:
    """The window's simple repeats, in order and without overlaps."""
    size = window.end - window.start
    sum_background(window)
    found, never = np.empty(size // 4 + 2, ARRAY), -2 * TANDEM.max_period
    count = find_low_complexity(window, found)
    last_seen, followed = np.full(SEEN_WORDS, never), np.zeros(TANDEM.max_period + 1, np.int64)
    blocks = np.empty(size + 2, BLOCK)
    count += find_arrays(window, last_seen, followed, blocks, found[count:])

    found = found[:count]
    periods = np.where(found["period"], found["period"], TANDEM.low_complexity_period)
    merits = found["saved"] / periods**TANDEM.period_bias
    best_first = sorted_by(found, -np.rint(merits))
    settle(best_first, window.start, np.zeros(size, bool))
    kept = best_first.compress(best_first["end"] > best_first["start"])
    return sorted_by(kept, kept["start"])


def join_arrays(first: np.void, second: np.void) -> bool:
    """Join two parts of an array for `rejoined`. It takes the period of the longer part."""
    if first["end"] - first["start"] >= second["end"] - second["start"]:
        for field in "period", "matches", "aligned":
            second[field] = first[field]
    second["start"] = first["start"]
    return True
