"""Runs each of MotifService's kernels once."""

from contextlib import closing

import numpy as np

from seqbits.motifs import Motif
from seqbits.parameters.motif import LogoParameters, ScanParameters
from seqbits.sequences.chunks import Chunk
from seqbits.sequences.texts import Texts
from seqbits_common.serving.admission.work import Work
from seqbits_motif.compare.comparison import Library
from seqbits_motif.matrices.background import UNIFORM
from seqbits_motif.rpc import motif_replies as replies
from seqbits_motif.scan.scanning import Scan


def warm_up() -> None:
    motif = Motif("ACGT", np.eye(4))
    record = Chunk(b"ACGT", Texts.of(["record"]), b"", np.zeros(1, np.int64))
    with closing(Work(threads=1)) as work:
        list(Scan([motif], UNIFORM, ScanParameters(pvalue=0.01, rank=True), work).run([record]))
    Library([motif]).compare(motif, qvalue=1)
    replies.logos([motif], LogoParameters())
