import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.regions import vcf
from seqbits.formats.regions.excerpt import Excerpt
from seqbits.formats.regions.genome import GenomeIntervals
from seqbits.io.inputs import InputFile
from seqbits.sequences.chunks import CHUNK_BASES
from tests.motif.discovery.simulation import random_dna

HEADER = b"##fileformat=VCFv4.3\n##source=Universit\xe9\n#CHROM\tPOS\tID\tREF\tALT\n"
RNG = np.random.default_rng(0)
GENOME = {"long": random_dna(RNG, CHUNK_BASES + 3000), "short": random_dna(RNG, 4000)}


@pytest.fixture
def read(tmp_path):
    def read(lines, damage=lambda data: data):
        data = gzip.compress(HEADER + lines.replace(" ", "\t").encode(), 1)
        (tmp_path / "v.vcf").write_bytes(damage(data))
        file = InputFile("v.vcf", tmp_path / "v.vcf")
        placed = vcf.VariantsInGenome(file, {"c": "ACRTG"}, 2, lambda _: None)
        [variants] = placed.batches()
        return variants, list(placed.flanks(variants))

    return read


@given(st.lists(st.tuples(st.integers(-300, 4300), st.integers(1, 1700)), max_size=6))
def test_an_excerpt_has_the_bases_of_the_genome_in_any_order(places):
    shifts = {"short": 0, "long": CHUNK_BASES - 1000}
    rows = [(name, shift + a, shift + a + n) for a, n in places for name, shift in shifts.items()]
    starts, ends = np.array([row[1:] for row in rows], np.int64).reshape(-1, 2).T
    intervals = GenomeIntervals.of([row[0] for row in rows], starts, ends)
    halves = [intervals.take(np.arange(first, len(rows), 2)) for first in (1, 0)]
    padded = {name: "N" * 300 + text + "N" * 2000 for name, text in GENOME.items()}
    found = Excerpt(GENOME, halves, lambda _: None).bases(intervals)
    assert list(found) == [padded[name][start + 300 : end + 300] for name, start, end in rows]


def test_lines_of_any_length_are_read(read, monkeypatch):
    monkeypatch.setattr(vcf, "_LINE_START", 2**19)
    samples = " . . . GT:AD" + " 0/1:12,9" * 200_000
    variants, flanks = read(f"c 1 a A G{samples}\nc 4 b T {'A' * 300_000},C{samples}\n")
    assert (variants.alternates, [*variants.lines], variants.skipped) == (["G", "C"], [4, 5], 1)
    assert flanks == [("NN", "CR"), ("CR", "GN")]


@pytest.mark.parametrize(
    ("line", "skipped"),
    [
        ("c 3 . N C", 0),
        ("c 3 . A C", 0),
        ("c 2 . cg c", 0),
        ("c 2 . CR C", 1),
        ("c 2 . C Y", 1),
        ("c 0 . N .[c:3[", 1),
        ("c 0 . N NA", 1),
        ("c 6 . N ]c:3].", 1),
        ("c 6 . N AN", 0),
    ],
)
def test_ambiguous_bases_and_telomeres_do_not_stop_the_rest(read, line, skipped):
    variants, _ = read(f"{line}\nc 5 . G T\n")
    assert (len(variants), variants.skipped) == (2 - skipped, skipped)


def test_a_table_that_r_wrote_is_read(read):
    variants, _ = read('"c" 2e+00 "rs1" "C" "A,T"\n')
    assert (variants.chromosomes, [*variants.positions]) == (["c", "c"], [2, 2])


def test_a_base_that_an_ambiguous_letter_excludes_is_refused(read):
    with pytest.raises(InvalidInput, match="allele is C, but the genome has R at c:3; 1 of 2"):
        read("c 3 . C T\nc 5 . G T\n")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("c 1 . A " + "C," * 120_000 + "G\n", "line 4 is past the limit of 10,000 alleles a line"),
        ("c 1 . A C,G,T\n" * 4, "past the limit of 10 alternate alleles"),
        (f"c 1 {'x' * 10_001} A C\n", "line 4 has over .* 10,000 in ID"),
    ],
    ids=["line", "file", "id"],
)
def test_limits_are_named(read, monkeypatch, lines, cause):
    monkeypatch.setattr(vcf, "MAX_VARIANTS", 10)
    with pytest.raises(LimitExceeded, match=cause):
        read(lines)


def test_a_damaged_vcf_is_not_told_that_it_is_vcf(read):
    with pytest.raises(InvalidInput, match="cut short"):
        read("c 1 . A C\n" * 20_000, lambda data: data[:-9])
