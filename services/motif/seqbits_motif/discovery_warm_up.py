"""Runs each of DiscoveryService's kernels once."""

from contextlib import closing

import numpy as np

from seqbits.motifs import Motif
from seqbits.parameters.discovery import DiscoverParameters, EnrichParameters
from seqbits_common.serving.admission.work import Work
from seqbits_motif.discovery.sequences.executor import Executor
from seqbits_motif.discovery.sequences.randomness import Randomness
from seqbits_motif.discovery.sequences.sequence_set import SequenceSet
from seqbits_motif.rpc.discovery_servicer import discover, enrich

_SEQUENCES, _LENGTH, _WIDTH = 20, 50, 12


def warm_up() -> None:
    codes = (Randomness("warm-up").order(_SEQUENCES * _LENGTH) % 4).astype(np.uint8)
    rows = codes.reshape(_SEQUENCES, _LENGTH)
    rows[:, :_WIDTH] = rows[0, :_WIDTH]
    sets = SequenceSet(codes, np.arange(_SEQUENCES + 1) * _LENGTH), None
    textbook = DiscoverParameters(sampler="textbook", min_width=_WIDTH, max_width=_WIDTH)
    with closing(Work(threads=1)) as work:
        executor = Executor(work)
        for parameters in (DiscoverParameters(motifs=1), textbook.resolved()):
            list(discover(sets, parameters, executor))
        list(enrich([Motif("ACGT", np.eye(4))], sets, EnrichParameters(), executor))
