"""Reads drawn from a stored reference."""

import numpy as np

from seqbits_classify.panel.blocks import BLOCK_CODES, RECORD_START
from seqbits_classify.panel.contents import Reference
from seqbits_classify.store.panels import PanelStore
from seqbits_common.jit.encoding import UNKNOWN, Codes


def simulate_reads(
    store: PanelStore,
    reference: Reference,
    *,
    reads: int,
    length: int,
    error_rate: float,
    random: np.random.Generator,
) -> Codes:
    """Draw [reads, length] codes with substitutions, from one strand, as calls ignore strand.

    A read that runs past its record's end is cut there, and filled up with unknown bases.
    """
    total = reference.sequence.codes
    starts = np.sort(random.integers(1, max(total - length, 1), reads, endpoint=True))
    rows = np.full((reads, length), UNKNOWN, np.uint8)
    firsts, lasts = starts // BLOCK_CODES, (np.minimum(starts + length, total) - 1) // BLOCK_CODES
    with store.reading() as reader:
        for block, codes in enumerate(next(reader.codes([reference]))):
            for read in np.flatnonzero((firsts == block) | (lasts == block)).tolist():
                start = starts[read] - block * BLOCK_CODES
                piece = codes[max(start, 0) : start + length]
                rows[read, max(-start, 0) :][: piece.size] = piece
    rows[np.logical_or.accumulate(rows == RECORD_START, axis=1)] = UNKNOWN
    errors = (random.random(rows.shape, np.float32) < error_rate) & (rows < UNKNOWN)
    rows[errors] = rows[errors] + random.integers(1, 4, np.count_nonzero(errors), np.uint8) & 3
    return rows
