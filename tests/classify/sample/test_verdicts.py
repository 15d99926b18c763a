from collections import Counter

import numpy as np
import pytest

from seqbits_classify.kernels.breadth import count_held
from seqbits_classify.kernels.tally import (
    ANCHORS,
    GENOME_SUMS,
    IDENTITY_BINS,
    NO_ANCHOR,
    Tally,
    TallyRule,
    add_calls,
)
from seqbits_classify.models.batches import fragments_of
from tests.classify.models.test_features import keys_of
from tests.classify.synthetic import (
    ALPHA,
    BETA,
    GAMMA,
    GENOMES,
    mutated,
    random_bases,
    reads_from,
    records,
    reference,
    sample_of,
)
from tests.classify.twins import reverse_complement

STRAIN, RELATIVE = mutated(BETA, 0.01, seed=1), mutated(BETA, 0.06, seed=2)


def noisy(reads, rate):
    return [mutated(read, rate, seed) for seed, read in enumerate(reads, 100)]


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


@pytest.mark.parametrize("reads", [300, 3000, 30_000])
def test_a_plasmid_in_a_host_that_the_panel_has_is_not_its_other_species(lab, reads):
    host, plasmid = random_bases(600_000, seed=12), random_bases(15_000, seed=13)
    other = mutated(host, 0.1, seed=1) + plasmid
    lab.add("hosts", [reference("a", host, "Hospes unus"), reference("b", other, "Alter unus")])
    rows, _ = sample_of(lab.classifier("hosts"), reads_from(host + 3 * plasmid, reads))
    assert [rows[name].verdict for name in ("Hospes unus", "Alter unus")] == ["present", "relative"]


def test_a_plasmid_that_is_a_reference_does_not_stand_for_its_species(lab):
    plasmid = random_bases(6000, seed=14)
    parts = [reference("a", BETA, "Betus solus"), reference("p", plasmid, "Betus solus")]
    lab.add("parts", parts)
    alone, whole = (
        sample_of(lab.classifier("parts"), reads_from(bases, 2000))[0]["Betus solus"]
        for bases in (plasmid, BETA + 40 * plasmid)
    )
    assert (alone.verdict, whole.verdict) == ("undetermined", "present")
    assert whole.depth == pytest.approx(2000 * 150 / len(BETA), rel=0.02)


def test_among_many_sisters_a_stranger_makes_none_present_and_a_strain_its_own(lab):
    sisters = [mutated(BETA, 0.025, seed) for seed in range(20, 32)]
    lab.add("complex", [reference(f"s{n}", g, f"Soror s{n}") for n, g in enumerate(sisters)])

    def present(*genomes):
        reads = [read for bases, count in genomes for read in reads_from(bases, count)]
        rows, _ = sample_of(lab.classifier("complex"), reads)
        return {name for name, row in rows.items() if row.verdict == "present"}

    major, minor = (mutated(sister, 0.005, seed=1) for sister in sisters[:2])
    assert present((mutated(BETA, 0.025, seed=1), 10_000)) == set()
    assert present((major, 5000), (minor, 300)) == {"Soror s0", "Soror s1"}


@pytest.mark.parametrize("twin", ["Betus alter", "Alter unus"])
def test_of_two_species_as_alike_as_strains_only_a_very_close_one_is_present(lab, twin):
    """As B. cereus and B. anthracis, or E. coli and Shigella."""
    one, other, third = (mutated(BETA, 0.01, seed) for seed in (5, 6, 7))
    panel = twin.split()[0]
    lab.add(panel, [reference("a", one, "Betus solus"), reference("b", other, twin)])

    own, stranger = (
        sample_of(lab.classifier(panel), noisy(reads_from(genome, 1000), 0.002))[0]
        for genome in (other, third)
    )
    assert [name for name, row in own.items() if row.verdict == "present"] == [twin]
    assert {(r.verdict, r.doubt) for r in stranger.values()} == {("undetermined", "sister_species")}


def test_the_keys_that_each_genome_holds_are_the_twins(lab):
    classifier = lab.classifier("world")
    hashes = classifier.witness_keys(1)
    genomes = [GENOMES[reference.name][0] for reference in classifier.contents.references]
    expected = [len(set(hashes.tolist()) & set(keys_of(genome))) for genome in genomes]
    assert count_held(classifier.index, hashes, len(genomes)).tolist() == expected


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
    row, _ = beta(lab, noisy(copies, 0.001))
    assert row.verdict == verdict


def test_a_few_long_reads_may_cover_a_small_genome_many_times(lab):
    rows, _ = sample_of(lab.classifier("world", error_rate=0), reads_from(GAMMA, 40, 20_000))
    assert rows["Gammus solus"].verdict == "present"


def test_noisy_long_reads_need_their_error_rate(lab):
    reads = noisy(reads_from(STRAIN, 40, 3000), 0.15)
    row, [warning] = beta(lab, reads)
    assert (row.verdict, row.reads, row.genus_reads) == ("undetermined", 0, 40)
    assert "--error-rate" in warning
    row, _ = beta(lab, reads, error_rate=0.15)
    assert (row.verdict, row.reads) == ("present", 40)


@pytest.mark.parametrize(
    ("genome", "verdict"),
    [(STRAIN, "present"), (RELATIVE, "undetermined")],
    ids=["strain", "relative"],
)
def test_overlapping_long_reads_are_not_misled_by_an_overstated_error_rate(lab, genome, verdict):
    reads = noisy(reads_from(genome, 400, 3000), 0.08)
    assert beta(lab, reads, error_rate=0.12)[0].verdict == verdict


@pytest.mark.parametrize(
    ("genome", "reads", "qualities", "verdict"),
    [
        (RELATIVE, 12, "+,", "undetermined"),
        (RELATIVE, 300, "+,", "undetermined"),
        (STRAIN, 300, "-.", "present"),
    ],
    ids=["few of a relative", "many of a relative", "a strain"],
)
def test_long_reads_that_are_better_than_their_qualities(lab, genome, reads, qualities, verdict):
    """Q10 and Q11 claim 9% of errors; Q12 and Q13 the true 5.6%."""
    row, _ = beta(
        lab, noisy(reads_from(genome, reads, 2000), 0.056), qualities=[qualities * 1000] * reads
    )
    assert (row.verdict, row.identity > 0.96) == (verdict, True)


def test_errors_that_pile_up_at_great_depth_do_not_make_a_relative_a_strain(lab):
    reads = noisy(reads_from(mutated(GAMMA, 0.06, seed=1), 3000, 3000), 0.08)
    rows, _ = sample_of(lab.classifier("world", error_rate=0.11), reads)
    assert (rows["Gammus solus"].verdict, rows["Gammus solus"].identity > 0.96) == (
        "undetermined",
        True,
    )


def test_a_few_accurate_long_reads_are_enough(lab):
    reads = noisy(reads_from(STRAIN, 12, 2000), 0.02)
    assert beta(lab, reads, qualities=["12" * 1000] * 12)[0].verdict == "present"


@pytest.mark.parametrize(
    ("genome", "verdict"),
    [(STRAIN, "present"), (RELATIVE, "undetermined")],
    ids=["strain", "relative"],
)
def test_short_reads_do_not_get_the_allowance_of_the_long_ones_beside_them(lab, genome, verdict):
    reads = reads_from(genome, 60) + noisy(reads_from(genome, 15, 3000), 0.1)
    assert beta(lab, reads, error_rate=0.1)[0].verdict == verdict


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


def test_the_tally_is_that_of_plain_python_in_any_order(lab):
    classifier = lab.classifier("world")
    reads = reads_from(STRAIN, 150) * 2 + reads_from(RELATIVE, 100) + reads_from(RELATIVE, 9, 600)
    genome = list(GENOMES).index("beta") + 1  # The archaeon comes first.
    for ordered in (reads, reads[::-1]):
        batch, genomes = classifier.classify(fragments_of(records(ordered))), len(GENOMES)
        tally = Tally(
            np.zeros((genomes, 2), GENOME_SUMS),
            np.zeros((genomes, 2, IDENTITY_BINS), np.int64),
            np.zeros(classifier.index.postings.size, np.uint32),
            np.full((genomes, ANCHORS), NO_ANCHOR),
        )
        add_calls(*batch, classifier.genomes, TallyRule(1, 75, 100_000, 500, 0.96), tally)
        calls = [call for call in batch.calls if call["nearest"] == genome]
        close = {call["anchor"] for call in calls if call["identity"] >= 0.96}
        assert tally.anchors[genome].tolist() == sorted(close)[:ANCHORS]
        assert tally.sums[genome]["reads"].tolist() == [len(calls) - 9, 9]
        bins = Counter(round(1000 * float(call["identity"])) - 600 for call in calls)
        assert Counter(dict(enumerate(tally.identities[genome].sum(axis=0)))) == bins


@pytest.mark.parametrize(
    ("reads", "doubt"),
    [
        (reads_from(STRAIN, 2000), None),
        (reads_from(RELATIVE, 2000), None),
        (reads_from(GAMMA, 20), "few_reads"),
        (reads_from(STRAIN, 9), "few_reads"),
        (reads_from(STRAIN, 500, length=60), "short_reads"),
        (noisy(reads_from(STRAIN, 20, length=2000), 0.1), "read_errors"),
        (reads_from(mutated(BETA, 0.037, seed=3), 20), "borderline"),
        (reads_from(STRAIN[: len(STRAIN) * 6 // 10], 200), "uneven"),
    ],
)
def test_an_undetermined_verdict_says_why(lab, reads, doubt):
    assert beta(lab, reads)[0].doubt == doubt
