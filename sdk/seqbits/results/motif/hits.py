"""Sites of motifs in sequences. The messages that are named here describe the columns."""

import numpy as np

from seqbits.results.tables import ResultTable

SIGNIFICANT_QVALUE = 0.05

_WINDOW = [
    ("records", np.int64),
    ("starts", np.int64),
    ("reverse", np.bool_),
    ("scores", np.int32),
    ("pvalues", np.float64),
]
HIT = np.dtype([("motifs", np.int32), *_WINDOW])
"""A scan's hit, as in `HitBatch`. Its bases and its q-value travel apart."""
SITE = np.dtype([*_WINDOW, ("qvalues", np.float64), ("matched", object)])
"""A site of a discovered motif, as in `SiteBatch`."""
SCORE_QVALUE = np.dtype([("motifs", np.intp), ("scores", np.int64), ("qvalues", np.float64)])
"""The q-value of one score of a motif, as in `QvalueBatch`."""


class Hits(ResultTable):
    """The columns of `HIT`, with `scores` in bits, and each hit's `qvalues` and `matched` bases.

    A start is the leftmost position on the forward strand, from 0. A hit is as long as its motif.
    """
