"""Sets that are larger than the sample that is searched."""

import math
from contextlib import closing

import numpy as np
import pytest

from seqbits.parameters.discovery import DiscoverParameters
from seqbits_common.serving.admission.work import Work
from seqbits_motif.discovery.discovering import Discovery
from tests.motif.discovery.simulation import as_set, has_site, planted, random_set

COMMON, RARE = "GATTCGCACTGA", "CCTAAGGTTACG"
FIRST, SECOND = 30_000, 500_000


@pytest.fixture(scope="module")
def peaks():
    rng = np.random.default_rng(0)
    return as_set(planted(rng, planted(rng, random_set(rng, 8000, 100), COMMON, 0.5), RARE, 0.01))


def discover(peaks, sampled_bases, **options):
    with closing(Work(threads=1)) as work:
        parameters = DiscoverParameters(**options)
        discovery = Discovery(peaks, None, parameters, work, sampled_bases)
        return list(discovery.run()), discovery.input.usage.tested_sequences


def test_a_motif_too_rare_for_the_first_sample_is_found_in_the_second(peaks):
    [alone], _ = discover(peaks, (FIRST, FIRST))
    [common, rare], tested = discover(peaks, (FIRST, SECOND))
    assert has_site(common, COMMON)
    assert has_site(rare, RARE)
    assert rare.motif.sites == pytest.approx(80, rel=0.2)
    assert tested == SECOND // 100
    assert common.log_pvalue == pytest.approx(alone.log_pvalue + math.log(2))


def test_no_second_sample_is_taken_once_there_are_enough_motifs(peaks):
    _, tested = discover(peaks, (FIRST, SECOND), motifs=1)
    assert tested == FIRST // 100
