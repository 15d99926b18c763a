"""Clusters of regions that may be a chromosome's centromere or its terminal repeats."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from seqbits.results.tracks import Candidate, CandidateKind
from seqbits_common.jit.encoding import Codes
from seqbits_profile.tracks.centromeres import has_centromere_structure
from seqbits_profile.tracks.regions import RANDOM_BITS, Runs, lengths
from seqbits_profile.tracks.settings import TRACKS


class RegionCluster(NamedTuple):
    start: int
    end: int
    repeat_bases: int
    saved_bits: float


def find_candidates(regions: Runs, codes: Codes) -> list[Candidate]:
    """The candidates among one record's regions, best first within each kind."""
    length = len(codes)
    clusters = [
        cluster
        for cluster in _clusters(regions, length)
        # A cluster that spans most of its record marks no particular place in it.
        if cluster.repeat_bases >= TRACKS.cluster_bases
        and cluster.end - cluster.start <= length / 2
    ]
    clusters.sort(key=lambda cluster: -cluster.saved_bits)
    at_start = [c for c in clusters if c.start <= TRACKS.terminal_reach]
    at_end = [c for c in clusters if c.end >= length - TRACKS.terminal_reach]
    terminal = [c for c in clusters if c in at_start[:1] + at_end[:1]]
    inner = (
        c
        for c in clusters
        if c.repeat_bases >= TRACKS.centromere_bases
        and c not in at_start + at_end
        and has_centromere_structure(codes[c.start : c.end])
    )
    centromeres = islice(inner, TRACKS.most_centromeres)
    return _ranked("centromere", centromeres) + _ranked("terminal", terminal)


def _ranked(kind: CandidateKind, best_first: Iterable[RegionCluster]) -> list[Candidate]:
    return [
        Candidate(kind, rank, start, end, bases, RANDOM_BITS - saved / bases, saved)
        for rank, (start, end, bases, saved) in enumerate(best_first, 1)
    ]


def _clusters(regions: Runs, length: int) -> list[RegionCluster]:
    """The stretches whose regions save more bits than a penalty on every base that they span.

    The penalty is halfway between the record's mean saving and two bits. Joining neighbours by
    distance instead would chain all the transposons of a large genome into one cluster.
    """
    starts, ends = regions["start"], regions["end"]
    bases = np.append(0, np.cumsum(lengths(regions)))
    saved = RANDOM_BITS * bases - np.append(0, np.cumsum(regions["bits"]))
    penalty = (saved[-1] / length + RANDOM_BITS) / 2
    before, after = saved[:-1] - penalty * starts, saved[1:] - penalty * ends
    return [
        RegionCluster(
            int(starts[first]),
            int(ends[last]),
            int(bases[last + 1] - bases[first]),
            float(saved[last + 1] - saved[first]),
        )
        for first, last in maximal_segments(before.tolist(), after.tolist())
    ]


def maximal_segments(before: Sequence[float], after: Sequence[float]) -> list[tuple[int, int]]:
    """The first and last item of each maximal scoring segment, by Ruzzo and Tompa's algorithm.

    `before` and `after` are the running score on either side of each item. It falls between items.
    """
    # Each segment also has the number of the nearest earlier one that starts at a lower score.
    segments: list[tuple[int, int, int]] = []
    for last in range(len(after)):
        if after[last] <= before[last]:
            continue
        first, lower = last, len(segments) - 1
        while True:
            while lower >= 0 and before[segments[lower][0]] >= before[first]:
                lower = segments[lower][2]
            if lower < 0 or after[segments[lower][1]] >= after[last]:
                break
            absorbed = lower
            first, _, lower = segments[absorbed]
            del segments[absorbed:]
        segments.append((first, last, lower))
    return [(first, last) for first, last, _ in segments]
