import numpy as np
import pytest

from tests.classify.synthetic import (
    ALPHA,
    BETA,
    GAMMA,
    mutated,
    random_bases,
    reads_from,
    reference,
    sample_of,
)
from tests.classify.twins import reverse_complement

STRAIN, RELATIVE = mutated(BETA, 0.01, seed=1), mutated(BETA, 0.06, seed=2)


def beta(lab, *mates, qualities=(), **parameters):
    rows, warnings = sample_of(lab.classifier("world", **parameters), *mates, qualities=qualities)
    return rows["Betus solus"], warnings


@pytest.mark.parametrize(
    ("genome", "reads", "verdict", "identity"),
    [
        (STRAIN, 2000, "present", 0.99),
        (STRAIN, 30, "present", 0.99),
        (STRAIN, 9, "undetermined", 0.99),
        (RELATIVE, 2000, "relative", 0.94),
    ],
    ids=["strain", "few reads", "too few reads", "relative"],
)
def test_verdict_and_identity(lab, genome, reads, verdict, identity):
    row, _ = beta(lab, reads_from(genome, reads))
    assert (row.verdict, row.identity) == (verdict, pytest.approx(identity, abs=0.008))


@pytest.mark.parametrize("reads", [15, 100, 5000])
def test_a_shared_plasmid_is_not_the_species(lab, reads):
    row, _ = beta(lab, reads_from(BETA[50_000:55_000], reads))
    assert (row.verdict, row.identity) == ("relative", 1)


@pytest.mark.parametrize("length", [36, 50, 75, 150])
@pytest.mark.parametrize("qualities", ["I", "5", "!", "5-", "F:,"])
def test_no_length_or_qualities_make_a_relative_present(lab, length, qualities):
    reads = reads_from(mutated(BETA, 0.05, seed=3), 1000, length)
    row, warnings = beta(lab, reads, qualities=[(qualities * length)[:length]] * len(reads))
    assert row.verdict != "present"
    assert any("under 75 bases" in warning for warning in warnings) == (length < 75)


def test_an_overstated_error_rate_does_not_make_a_relative_present(lab):
    assert beta(lab, reads_from(RELATIVE, 2000), error_rate=0.03)[0].verdict == "undetermined"


def test_two_short_mates_are_no_better_than_one(lab):
    reads, mates = (reads_from(BETA, 500, 50, seed) for seed in (1, 2))
    assert beta(lab, reads, mates)[0].verdict == "undetermined"


def test_mates_that_overlap_do_not_halve_the_breadth(lab):
    reads = reads_from(STRAIN, 100)
    row, _ = beta(lab, reads, list(map(reverse_complement, reads)))
    assert (row.verdict, row.breadth) == ("present", pytest.approx(1, abs=0.15))


@pytest.mark.parametrize(
    ("molecules", "verdict"), [(3, "undetermined"), (20, "present"), (300, "present")]
)
def test_pcr_duplicates_count_once(lab, molecules, verdict):
    copies = reads_from(STRAIN, molecules) * 8
    row, _ = beta(lab, [mutated(read, 0.001, seed) for seed, read in enumerate(copies)])
    assert row.verdict == verdict


def test_a_few_long_reads_may_cover_a_small_genome_many_times(lab):
    rows, _ = sample_of(lab.classifier("world", error_rate=0), reads_from(GAMMA, 40, 20_000))
    assert rows["Gammus solus"].verdict == "present"


def test_noisy_long_reads_need_their_error_rate(lab):
    reads = [mutated(read, 0.15, seed) for seed, read in enumerate(reads_from(STRAIN, 40, 3000))]
    row, [warning] = beta(lab, reads)
    assert (row.verdict, row.reads, row.genus_reads) == ("undetermined", 0, 40)
    assert "--error-rate" in warning
    row, _ = beta(lab, reads, error_rate=0.15)
    assert (row.verdict, row.reads) == ("present", 40)


def test_one_whole_chromosome_is_enough(lab):
    genome = random_bases(1_000_000, seed=11)
    lab.add("chromosome", [reference("g", genome, "Magnus unus")])
    rows, _ = sample_of(lab.classifier("chromosome"), [mutated(genome, 0.01, seed=1)])
    assert rows["Magnus unus"].verdict == "present"


def test_reads_that_sister_species_share_make_neither_present(lab):
    sisters = [reference("a", GAMMA, "Geminus unus"), reference("b", GAMMA, "Geminus alter")]
    lab.add("sisters", sisters)
    rows, _ = sample_of(lab.classifier("sisters"), reads_from(GAMMA, 200))
    assert {row.verdict for row in rows.values()} == {"undetermined"}


def test_depth_allows_for_the_length_of_a_genome(lab):
    rows, _ = sample_of(lab.classifier("world"), reads_from(BETA, 800) + reads_from(GAMMA, 800))
    depths = [rows[name].depth for name in ("Betus solus", "Gammus solus", "Alphus primus")]
    assert np.allclose(depths, [800 * 150 / len(BETA), 800 * 150 / len(GAMMA), 0])


def test_a_species_is_judged_on_all_its_genomes_together(lab):
    rows, _ = sample_of(lab.classifier("world"), reads_from(mutated(ALPHA, 0.005, seed=9), 500))
    assert [name for name, row in rows.items() if row.verdict == "present"] == ["Alphus primus"]
