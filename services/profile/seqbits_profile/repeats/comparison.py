"""`compare`: the copy model on a query, with copies from the reference alone."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.results.repeats import ALIGNMENT, RANGE, STEP
from seqbits.results.tables import Rows
from seqbits.sequences.intervals import covered, without
from seqbits_common.serving.admission.work import Work
from seqbits_profile.kernels.repeats.copies import Target
from seqbits_profile.kernels.repeats.information import UNIT, sum_background
from seqbits_profile.kernels.repeats.tiling import Stretches
from seqbits_profile.repeats.copy_model import CopyModel, join_collinear, place_copies, rejoined
from seqbits_profile.repeats.packed import Core, PackedGenome, intervals_of
from seqbits_profile.repeats.seeding import build_index


class Shared(NamedTuple):
    alignments: Rows
    query_only: Rows
    bits: NDArray[np.float32]
    bases: int
    ani: float | None


def compare(query: PackedGenome, reference: PackedGenome, min_length: int, work: Work) -> Shared:
    target = build_index(reference, work, comparing=True)
    found = query.for_each_core("Comparing", partial(_explain, query, target), work)
    stretches, bits = map(np.concatenate, zip(*found, strict=True))
    stretches = rejoined(stretches, query, join_collinear)
    stretches = stretches[stretches["aligned_end"] - stretches["aligned_start"] >= min_length]

    shared = intervals_of(stretches, "aligned_")
    alignments = query.rows(ALIGNMENT, shared)
    place_copies(alignments, stretches, reference)
    for count in "aligned", "matches", "unknown":
        alignments[count] = stretches[count]
    unshared = without(query.runs(0, query.length), shared)
    query_only = query.rows(RANGE, unshared[np.diff(unshared).ravel() >= min_length])
    ani = float(stretches["matches"].sum() / stretches["aligned"].sum()) if len(shared) else None
    return Shared(alignments, query_only, bits, int(np.diff(shared).sum()), ani)


def _explain(
    query: PackedGenome, target: Target, core: Core
) -> tuple[Stretches, NDArray[np.float32]]:
    window = query.window(core)
    sum_background(window)
    model = CopyModel(window, window.runs, target)
    stretches = model.stretches(core, window.runs, np.zeros(len(model.values), bool))

    bins = query.bins(core, STEP) - window.start
    sums = np.append(np.int32(0), np.cumsum(model.values, dtype=np.int32))
    bits = (np.diff(sums[bins]) / np.diff(bins) / UNIT).ravel().astype(np.float32)
    bits[~covered(window.runs, window.start, window.end)[bins.sum(axis=1) // 2]] = np.nan
    return stretches, bits
