"""The rival scanners. Each returns a function that scans both strands and counts its hits.

All get the same matrices and a uniform background, which is the only one that memelite has. Their
sequence is prepared beforehand, in the form that each takes, and they write no files.
"""

import numpy as np

from seqbits_common.jit.encoding import encode
from seqbits_motif.matrices.background import UNIFORM
from seqbits_motif.matrices.scoring import log_odds, smoothed_frequencies


def _frequencies(motif):
    return smoothed_frequencies(motif, UNIFORM, pseudocount=0.1)


def _both_strands(motifs):
    scores = [log_odds(_frequencies(motif), UNIFORM).T for motif in motifs]
    return [*scores, *(matrix[::-1, ::-1] for matrix in scores)]


def moods(motifs, bases, pvalue):
    import MOODS.scan
    import MOODS.tools

    matrices, text, uniform = (
        [m.tolist() for m in _both_strands(motifs)],
        bases.decode(),
        [0.25] * 4,
    )

    def scan():
        thresholds = [
            MOODS.tools.threshold_from_p_with_precision(matrix, uniform, pvalue, 100)
            for matrix in matrices[: len(motifs)]
        ]
        scanner = MOODS.scan.Scanner(7)
        scanner.set_motifs(matrices, uniform, thresholds * 2)
        return sum(map(len, scanner.scan(text)))

    return scan


def lightmotif(motifs, bases, pvalue):
    import lightmotif

    matrices = [dict(zip("ACGT", m.tolist(), strict=True)) for m in _both_strands(motifs)]
    text = bases.decode().upper()

    def scan():
        striped, hits = lightmotif.stripe(text), 0
        scoring = [lightmotif.ScoringMatrix(matrix) for matrix in matrices]
        thresholds = [matrix.score(pvalue) for matrix in scoring[: len(motifs)]]
        for matrix, threshold in zip(scoring, thresholds * 2, strict=True):
            hits += sum(1 for _ in lightmotif.scan(matrix, striped, threshold=threshold))
        return hits

    return scan


def memelite(motifs, bases, pvalue):
    import numba
    from memelite import fimo

    numba.set_num_threads(1)
    matrices = {motif.id: _frequencies(motif).T for motif in motifs}
    one_hot = (encode(bases) == np.arange(4)[:, None]).astype(np.int8)[None]
    fimo(matrices, one_hot[:, :, :1000].copy(), threshold=pvalue, return_counts=True)  # compiles
    return lambda: int(fimo(matrices, one_hot, eps=0, threshold=pvalue, return_counts=True).sum())


DISTRIBUTIONS = "MOODS-python", "lightmotif", "memelite"
PEERS = {"MOODS": moods, "lightmotif": lightmotif, "memelite": memelite}
