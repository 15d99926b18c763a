from contextlib import closing

import numpy as np

from seqbits.parameters.motif import ScanParameters
from seqbits_common.serving.admission.work import Work
from seqbits_motif.matrices.background import UNIFORM
from seqbits_motif.scan.scanning import Scan
from tests.motif import twins


def test_a_ranked_scan_asks_for_all_its_memory_at_once():
    rng, asked = np.random.default_rng(0), []
    widths = rng.integers(6, 20, 300)
    motifs = [twins.random_motif(rng, width, str(n)) for n, width in enumerate(widths)]
    for some in (motifs[:100], motifs):
        with closing(Work(threads=1, reserve=asked.append)) as work:
            Scan(some, UNIFORM, ScanParameters(rank=True), work)
    [few, many] = asked
    assert 10_000 < (many - few) / 200 < 70_000
