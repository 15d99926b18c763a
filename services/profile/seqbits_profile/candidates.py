"""Clusters of regions that may be a chromosome's centromere or its terminal repeats."""

import numpy as np
from numpy.typing import NDArray

from seqbits.tracks import Candidate, CandidateKind
from seqbits_profile.regions import RANDOM_BITS, Regions, lengths, merged

LONG_RECORD = 100_000

_MAX_GAP = 8_000  # A centromere's unique core, between its repeats, is a few kb long.
_TERMINAL_REACH = 20_000  # Assemblies often open with 10 kb of N.
_MIN_TERMINAL_BASES = 1_000
_MIN_CENTROMERE_BASES = 15_000  # More than a transposon, or two in tandem.
_MIN_CENTROMERE_SAVING = 0.5  # Of all its bits, gaps and all: more repeat than not.
_MAX_CENTROMERES = 3


def find_candidates(regions: Regions, length: int) -> list[Candidate]:
    """The candidates among one record's regions, best first within each kind."""
    clusters, covered = merged(regions, _MAX_GAP)
    saved = RANDOM_BITS * covered - clusters["bits"]
    # What makes up most of a record is no landmark within it.
    local = lengths(clusters) <= length // 2
    terminal = np.zeros(len(clusters), np.bool_)
    sizeable = np.flatnonzero(covered >= _MIN_TERMINAL_BASES)
    first, last = sizeable[:1], sizeable[-1:]
    terminal[first] |= clusters["start"][first] <= _TERMINAL_REACH
    terminal[last] |= clusters["end"][last] >= length - _TERMINAL_REACH
    dense = saved >= _MIN_CENTROMERE_SAVING * RANDOM_BITS * lengths(clusters)
    eligible: dict[CandidateKind, NDArray[np.bool_]] = {
        "centromere": local & ~terminal & dense & (covered >= _MIN_CENTROMERE_BASES),
        "terminal": local & terminal,
    }
    best_first = np.argsort(-saved, kind="stable")
    return [
        Candidate(
            kind,
            rank,
            start=int(clusters[index]["start"]),
            end=int(clusters[index]["end"]),
            repeat_bases=int(covered[index]),
            mean_bits=float(clusters[index]["bits"] / covered[index]),
            saved_bits=float(saved[index]),
        )
        for kind, chosen in eligible.items()
        for rank, index in enumerate(best_first[chosen[best_first]][:_MAX_CENTROMERES], 1)
    ]
