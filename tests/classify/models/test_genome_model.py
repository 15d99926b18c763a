import os
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqbits.errors import InvalidInput
from seqbits.parameters.classify import Prior
from seqbits.results.samples import REASONS
from seqbits.v1.classify_pb2 import Reason
from seqbits_classify.kernels import calls as call_codes
from seqbits_classify.models.genome_index import Layout, choose_layout, open_index, write_index
from seqbits_classify.models.index_cache import IndexCache
from tests.classify import twins
from tests.classify.synthetic import (
    BETA,
    GAMMA,
    calls_of,
    mutated,
    names_called,
    random_bases,
    reads_from,
    reference,
)

# Small enough for the twin: four genera of five relatives, from strains to distant species.
FAMILIES = [
    (
        mutated(random_bases(1500, genus, 0.3 + genus / 8), rate, 10 * genus + n),
        ("Bacteria", f"G{genus}", f"G{genus} s{species}"),
    )
    for genus in range(4)
    for n, (rate, species) in enumerate([(0, 1), (0.004, 1), (0.02, 2), (0.06, 3), (0.15, 4)])
]


def varied_reads(count):
    return [
        read
        for seed, (bases, _) in enumerate(FAMILIES)
        for length, rate in ((40, 0), (150, 0.01), (150, 0.12), (700, 0.15))
        for read in reads_from(mutated(bases, rate, seed), count, length, seed)
    ]


READS = varied_reads(2)


@pytest.fixture(scope="module")
def families(lab):
    references = [
        reference(f"g{n:02}", bases, lineage[-1]) for n, (bases, lineage) in enumerate(FAMILIES)
    ]
    return lab.add("families", references, model="genome").version.panel


@pytest.fixture(scope="module")
def twin():
    return twins.GenomeModel(FAMILIES)


@pytest.mark.parametrize("errors", [0.0, 0.05])
def test_calls_are_the_twins(lab, families, twin, errors):
    reads = [*varied_reads(1), FAMILIES[0][0][:75] + FAMILIES[9][0][:75], random_bases(150, 99)]
    classifier = lab.classifier(families, error_rate=errors)
    depths = set()
    for read, call in zip(reads, calls_of(classifier, reads), strict=True):
        if (expected := twin.call(read, errors)) is None:
            assert call["node"] == call_codes.NONE
            continue
        lineage = tuple(step.name for step in classifier.contents.taxonomy.lineage(call["node"]))
        assert (lineage, pytest.approx(call["confidence"], abs=1e-6), call["hits"]) == expected
        depths.add(len(lineage))
    assert depths == {1, 2, 3}


def test_a_pair_is_called_as_its_two_reads_together(lab, families):
    reads = varied_reads(1)[::3]
    mates = [twins.reverse_complement(read[-60:]) for read in reads]
    classifier = lab.classifier(families)
    joined = [f"{read}N{mate}" for read, mate in zip(reads, mates, strict=True)]
    assert calls_of(classifier, reads, mates).tolist() == calls_of(classifier, joined).tolist()
    assert calls_of(classifier, mates, reads).tolist() == calls_of(classifier, joined).tolist()


@pytest.mark.parametrize("layout", [Layout(20, 10, 8), Layout(24, 6, 3), Layout(26, 6, 1)], ids=str)
def test_calls_do_not_depend_on_the_layout_of_the_index(lab, families, tmp_path, layout):
    classifier, reads = lab.classifier(families), varied_reads(5)
    write = partial(write_index, classifier.contents, layout, lab.store, check=lambda: None)
    index = open_index(IndexCache(tmp_path, 0).build("index", write, lambda: None))
    expected = calls_of(classifier, reads).tolist()
    assert calls_of(replace(classifier, index=index), reads).tolist() == expected


def test_a_key_in_more_genomes_than_a_vector_holds_is_found_in_all(lab):
    shared = random_bases(200, seed=1)
    references = [
        reference(f"g{n}", shared + random_bases(200, n + 2), f"Multus s{n}") for n in range(70)
    ]
    lab.add("crowd", references, model="genome")
    classifier = lab.classifier("crowd")
    assert choose_layout(classifier.contents).group_size == 1
    assert names_called(classifier, [shared, references[69].sequences["g69"]]) == [
        "Multus",
        "Multus s69",
    ]


@given(st.randoms())
def test_a_call_does_not_depend_on_strand_neighbours_or_batch(lab, families, random):
    classifier = lab.classifier(families)
    reads = random.sample(READS, 60)
    together = calls_of(classifier, reads).tolist()
    for read, call in list(zip(reads, together, strict=True))[::6]:
        flipped = calls_of(classifier, [twins.reverse_complement(read)])
        assert flipped.tolist() == [call]


@pytest.mark.parametrize(
    ("read", "name", "reason"),
    [
        (BETA[:150], "Betus solus", ""),
        (mutated(BETA[:3000], 0.15, seed=1), "Betus", "divergent"),
        (random_bases(150, seed=9), None, "no_match"),
        ("", None, "too_short"),
        (BETA[:27], None, "too_short"),
        ("N" * 150, None, "ambiguous_bases"),
        (
            "N".join(BETA[start : start + 20] for start in range(0, 150, 21)),
            None,
            "ambiguous_bases",
        ),
        ("G" * 150, None, "low_complexity"),
        ("AC" * 75, None, "low_complexity"),
        ("AAT" * 50, None, "low_complexity"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_every_read_without_a_species_has_its_reason(lab, read, name, reason):
    classifier = lab.classifier("world")
    assert names_called(classifier, [read]) == [name]
    assert REASONS[calls_of(classifier, [read])["reason"][0]] == reason


def test_the_kernels_the_wire_and_the_client_number_reasons_alike():
    for code, reason in enumerate(REASONS[1:], 1):
        assert (
            getattr(call_codes, reason.upper()) == Reason.Value(f"REASON_{reason.upper()}") == code
        )
    assert len(REASONS) == call_codes.REASONS == len(Reason.keys())


def test_a_simple_repeat_is_no_hit_even_if_the_genome_has_it(lab):
    lab.add("repeats", [reference("g", BETA[:5000] + "G" * 200 + "AC" * 100, "Betus solus")])
    assert names_called(lab.classifier("repeats"), ["G" * 150, "AC" * 75]) == [None, None]


def test_foreign_reads_are_unclassified_even_with_one_genome(lab):
    lab.add("alone", [reference("g", BETA, "Betus solus")])
    reads = reads_from(random_bases(500_000, seed=8, gc=0.65), 3000)
    assert sum(name is not None for name in names_called(lab.classifier("alone"), reads)) <= 3


def test_overlapping_mates_do_not_make_one_chance_hit_count_twice(lab):
    start = twins.keys(BETA[:100])[0][0]
    read = BETA[start : start + twins.SPAN] + "N" + random_bases(120, seed=3)
    classifier = lab.classifier("world", max_evalue=1e-5)
    [call] = calls_of(classifier, [read], [twins.reverse_complement(read)])
    assert REASONS[call["reason"]] == "weak_match"


def test_a_contig_that_shares_one_gene_gets_only_the_domain(lab):
    contig = random_bases(400_000, seed=6) + BETA[:300]
    assert names_called(lab.classifier("world"), [contig, BETA]) == ["Bacteria", "Betus solus"]


@pytest.fixture(scope="module")
def identical(lab):
    """Two species with one sequence, of which one was sequenced nine times."""
    copies = [reference(f"a{n}", GAMMA, "Geminus unus") for n in range(9)]
    lab.add("identical", [*copies, reference("b", GAMMA, "Geminus alter")])
    return partial(lab.classifier, "identical")


def test_identical_references_get_their_common_ancestor(identical):
    classifier, reads = identical(confidence=0.51), reads_from(GAMMA, 20)
    assert {REASONS[reason] for reason in calls_of(classifier, reads)["reason"]} == {"shared"}
    assert set(names_called(classifier, reads)) == {"Geminus"}


def test_a_prior_tells_them_apart(identical):
    classifier = identical(priors=[Prior(taxon="geminus alter", weight=19)])
    assert names_called(classifier, [GAMMA[:150]]) == ["Geminus alter"]
    assert calls_of(classifier, [GAMMA[:150]])["confidence"] == pytest.approx(0.95)


def test_the_lowest_prior_counts(identical):
    priors = [Prior(taxon="Geminus unus", weight=1), Prior(taxon="Bacteria", weight=0.01)]
    assert names_called(identical(priors=priors), [GAMMA[:150]]) == ["Geminus unus"]


def test_a_prior_must_name_a_taxon_of_the_panel(identical):
    with pytest.raises(InvalidInput, match="'Nemo' is not in the panel"):
        identical(priors=[Prior(taxon="Nemo", weight=2)])


def test_leaving_a_genome_out_is_as_if_it_were_not_there(lab, families):
    classifier, reads = lab.classifier(families), varied_reads(3)
    rest = [
        reference(f"g{n:02}", bases, lineage[-1]) for n, (bases, lineage) in enumerate(FAMILIES)
    ]
    lab.add("less-one", rest[1:])
    with classifier.without(0) as without:
        assert names_called(without, reads) == names_called(lab.classifier("less-one"), reads)


def test_a_processor_without_vector_units_gives_the_same_calls(lab, families, tmp_path):
    (tmp_path / "reads").write_text("\n".join(READS))
    script = (
        "import sys, pathlib, numpy; from tests.classify.synthetic import Lab, calls_of;"
        "home, folder = map(pathlib.Path, sys.argv[1:]); reads = (folder / 'reads').read_text();"
        "numpy.save(folder / 'calls', calls_of(Lab(home).classifier('families'), reads.split()))"
    )
    expected = calls_of(lab.classifier(families), READS)
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script, lab.home, tmp_path], env=generic, check=True)
    assert np.load(tmp_path / "calls.npy").tolist() == expected.tolist()
