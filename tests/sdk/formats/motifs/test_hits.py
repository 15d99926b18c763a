import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqbits.errors import InvalidInput
from seqbits.formats.motifs.hits import HitFormatter
from seqbits.formats.regions.placement import Regions
from seqbits.formats.tables.bulk_text import chances, hundredths, integers, join
from seqbits.motifs import Motif
from seqbits.results.motif.hits import Hits

MOTIFS = [Motif("=a;b", np.ones((3, 4)), "β, 2"), Motif("M2", np.ones((5, 4)))]
HITS = Hits(
    motifs=np.array([0, 1]),
    records=np.array([0, 1]),
    starts=np.array([0, 2_999_999_999]),
    reverse=np.array([False, True]),
    scores=np.array([-0.5, 12.34]),
    pvalues=np.array([0.01, 2.5e-120]),
    qvalues=np.array([1, 0.03125001]),
    matched=np.array([b"ACG", b"TTGCA"]),
)


def cells(column):
    return join(column, b" ").decode().split()


@given(
    st.lists(st.integers(0, 2**62) | st.sampled_from([9999, 10**4, 10**8, 10**8 + 1]), min_size=1)
)
def test_integers_are_spelled_as_python_does(values):
    assert cells(integers(np.array(values))) == [str(value) for value in values]


@given(st.lists(st.integers(-(10**7), 10**7), min_size=1))
def test_hundredths_are_spelled_as_python_does(steps):
    assert cells(hundredths(np.array(steps) / 100)) == [f"{step / 100:.2f}" for step in steps]


def test_chances_are_spelled_as_python_does():
    values = np.append(10 ** np.random.default_rng(0).uniform(-40, 0, 5000), 10.0 ** -np.arange(40))
    assert cells(chances(values)) == [f"{value:.3g}" for value in values]
    assert cells(chances(np.zeros(1))) == ["1e-300"]


def test_fimo_rows_count_from_one_and_hold_no_formula():
    assert HitFormatter(MOTIFS, ["@x", "chr1"]).fimo(HITS).decode().splitlines() == [
        "'=a;b\tβ, 2\t'@x\t1\t3\t+\t-0.50\t0.01\t1\tACG",
        "M2\t\tchr1\t3000000000\t3000000004\t-\t12.34\t2.5e-120\t0.0313\tTTGCA",
    ]


def test_bed_rows_count_from_zero_and_score_up_to_1000():
    assert HitFormatter(MOTIFS, ["x", "chr1"]).bed(HITS).decode().splitlines() == [
        "x\t0\t3\t=a;b\t20\t+",
        "chr1\t2999999999\t3000000004\tM2\t1000\t-",
    ]


def test_gff3_rows_escape_reserved_characters():
    assert HitFormatter(MOTIFS, ["#x%", "chr1"]).gff3(HITS).decode().splitlines()[0] == (
        "%23x%25\tseqbits\tnucleotide_motif\t1\t3\t-0.50\t+\t.\t"
        "Name=%3Da%3Bb;Alias=%CE%B2%2C%202;pvalue=0.01;qvalue=1;sequence=ACG"
    )


@pytest.mark.parametrize(
    ("name", "chromosome", "start", "reverse"),
    [
        ("chr1:1000-1010", "chr1", 1000, False),
        ("chr1:1001-1010", "chr1", 1000, False),
        ("chr1:1,001-1,010", "chr1", 1000, False),
        ("peak_7::chr1:1000-1010(+)", "chr1", 1000, False),
        ("chr1:1000-1010(-)", "chr1", 1007, True),
        ("HLA-A*01:01:1001-1010/rc", "HLA-A*01:01", 1007, True),
        ("chr1_1001-1010:-", "chr1", 1007, True),
        ("chr1_1001-1010:+ gene", "chr1", 1000, False),
        ("chr1:1001-1010_-", "chr1", 1007, True),
        ("chr1:1001-1010:-|peak-1", "chr1", 1007, True),
        ("chr1:1001-1010|peak-1", "chr1", 1000, False),
        ("chr1:1001-1010 strand=-", "chr1", 1007, True),
        ("chr1:1001-1010 fur - promoter", "chr1", 1000, False),
        ("NC_1.2:c1010-1001 E. coli", "NC_1.2", 1007, True),
        ("11:1001..1010:-1", "11", 1007, True),
        ("hg19_chr9_1000_1010_-", "chr9", 1007, True),
        ("dm3_eve range=chr2R:1001-1010 5'pad=0 strand=- repeatMasking=none", "chr2R", 1007, True),
        ("sample_1-96", "sample_1-96", 0, False),
        ("contig", "contig", 0, False),
    ],
)
def test_a_records_name_and_length_place_its_hits(name, chromosome, start, reverse):
    regions = Regions.of_headers([name, "other"], np.array([10, 3 * 10**9 + 4]))
    placed = regions.in_genome(HITS, np.array([3, 5]))
    assert (regions.chromosomes[0], placed.starts[0], placed.reverse[0]) == (
        chromosome,
        start,
        reverse,
    )


def test_a_region_of_another_length_than_its_record_is_refused():
    with pytest.raises(InvalidInput, match="'chr1:1000-1200' has 10 bases"):
        Regions.of_headers(["chr1:1000-1200"], np.array([10]))
