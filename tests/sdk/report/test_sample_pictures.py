import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageColor

from seqbits.report.composition import draw_sample
from seqbits.report.findings import VERDICT_COLOURS
from seqbits.results.samples import Abundance, Sample
from seqbits.taxa import Taxon


def bar_lengths(path, shares):
    """In pixels: the bar of the whole sample's known share, then each taxon's."""
    taxon, sample = Taxon(2, 1, "species", "W" * 300), Sample.__new__(Sample)
    rows = [
        Abundance(taxon, 1, depth=1, verdict="present", genome_bases=round(share * 10**8))
        for share in shares
    ]
    panel = SimpleNamespace(model="genome")
    vars(sample).update(abundances=rows, panel=panel, unknown_share=0.5, bases=2 * 10**8)
    draw_sample(sample, path)
    with Image.open(path) as image:
        green = np.all(np.asarray(image) == ImageColor.getrgb(VERDICT_COLOURS["present"]), axis=2)
    lengths = green.sum(axis=1)[45:]
    return lengths[np.flatnonzero(np.diff(lengths, prepend=0) > 0)].tolist()


def test_bars_are_in_proportion_to_bases_and_the_largest_leads(tmp_path):
    whole, major, minor = bar_lengths(tmp_path / "a.png", [0.2, 0.8])
    assert (whole, major / minor) == (550, pytest.approx(4, rel=0.01))


def test_a_wide_range_is_drawn_on_a_logarithmic_scale(tmp_path):
    _, first, second, third = bar_lengths(tmp_path / "a.png", [0.9, 0.009, 0.00009])
    assert third > 20
    assert first - second == pytest.approx(second - third, abs=1)


def test_a_samples_report_does_not_load_matplotlib():
    code = "import sys, seqbits.report.sample; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
