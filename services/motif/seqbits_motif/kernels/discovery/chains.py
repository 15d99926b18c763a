"""Whole chains of the two samplers, compiled because a small set's sweep takes microseconds."""

from typing import NamedTuple

import numpy as np

from seqbits_common.jit.compiler import kernel
from seqbits_motif.kernels.discovery.columns import log_evidence, refit_columns
from seqbits_motif.kernels.discovery.gibbs import NO_SITE, Noise, Priors, Sites, sweep
from seqbits_motif.kernels.discovery.random_numbers import Stream, below
from seqbits_motif.kernels.discovery.strands import Strands

_MAX_TEXTBOOK_SWEEPS = 300
_MAX_IDLE_SWEEPS = 15  # The textbook sampler stops after this many sweeps without a gain.


class Schedule(NamedTuple):
    rounds: int
    sweeps: int
    """The number of sweeps in each round."""
    min_width: int
    max_width: int


@kernel
def scatter(strands: Strands, width: int, stream: Stream, sites: Sites) -> None:
    """Put a site at a uniformly random place in each sequence that has room for one."""
    for sequence in range(sites.size):
        start, end = strands.starts[sequence], strands.starts[sequence + 1]
        room = strands.room[start:end]
        sites[sequence] = NO_SITE
        most = 0
        for position in range(room.size):
            most = max(most, room[position])
        while most >= width and sites[sequence] == NO_SITE:
            position = below(stream, room.size)
            if room[position] >= width:
                sites[sequence] = start + position


@kernel
def run_full(
    strands: Strands,
    priors: Priors,
    schedule: Schedule,
    sites: Sites,
    width: int,
    noise: Noise,
    stream: Stream,
) -> tuple[int, float]:
    """Alternate sweeps with new choices of shift and width. Returns the width and log evidence."""
    for _ in range(schedule.rounds):
        for _ in range(schedule.sweeps):
            sweep(strands, priors, sites, width, noise, stream)
        width = refit_columns(strands, priors, sites, width, schedule.min_width, schedule.max_width)
    return width, log_evidence(strands, priors, sites, width)


@kernel
def run_textbook(
    strands: Strands, priors: Priors, sites: Sites, width: int, noise: Noise, stream: Stream
) -> float:
    """Sweep until the sites or the matrix stop changing, and keep the best sites that were seen.

    The matrix has converged when many sweeps in a row fail to improve it. Returns its log evidence.
    """
    best = -np.inf
    current, before = sites.copy(), sites.copy()
    idle = 0
    for _ in range(_MAX_TEXTBOOK_SWEEPS):
        sweep(strands, priors, current, width, noise, stream)
        evidence = log_evidence(strands, priors, current, width)
        idle = 0 if evidence > best else idle + 1
        best = max(best, evidence)
        moved = False
        for sequence in range(sites.size):
            moved |= current[sequence] != before[sequence]
            before[sequence] = current[sequence]
            if idle == 0:
                sites[sequence] = current[sequence]
        if not moved or idle == _MAX_IDLE_SWEEPS:
            break
    return best
