from collections import Counter

import numpy as np
import pytest

from seqbits.errors import Conflict, InvalidInput, LimitExceeded
from seqbits.parameters.classify import Prior
from seqbits.results.samples import REASONS
from tests.classify import twins
from tests.classify.synthetic import (
    calls_of,
    mutated,
    names_called,
    noisy,
    random_bases,
    reads_from,
    reference,
    sample_of,
)

# Forty species, which is more than the shortlist and than one vector, with two references each.
GENES = {
    f"G{genus} s{species}": [mutated(gene, 0.01, seed) for seed in (1, 2)]
    for genus in range(8)
    for species in range(5)
    for gene in [mutated(random_bases(600, genus, 0.3 + genus / 20), 0.05, 10 * genus + species)]
}
MARKERS = [
    reference(f"{name}.{n}", gene, name) for name in GENES for n, gene in enumerate(GENES[name])
]
READS = [
    reads_from(mutated(genes[0], 0.02, 3), 1, 300, n)[0] for n, genes in enumerate(GENES.values())
]


def textbook(lab, panel, **parameters):
    return lab.classifier(panel, method="textbook", **parameters)


@pytest.fixture(scope="module")
def markers(lab):
    return lab.add("markers", MARKERS, model="composition").version.panel


@pytest.mark.parametrize(("k", "pseudocount"), [(1, 1), (2, 1), (5, 0.5), (8, 0.01), (10, 0.01)])
def test_the_call_is_the_textbooks(lab, k, pseudocount):
    lab.add(f"k{k}", MARKERS, model="composition", k=k, pseudocount=pseudocount)
    classifier = textbook(lab, f"k{k}", background=False)
    classes = {
        name: sum((twins.kmer_counts(g, k) for g in genes), Counter())
        for name, genes in GENES.items()
    }
    taxa = classifier.contents.taxonomy.taxa
    for read, call in zip(READS[::3], calls_of(classifier, READS[::3]), strict=True):
        name = taxa[classifier.nodes[call["nearest"]]].name
        likelihoods = twins.textbook_log_likelihoods(read, classes, k, pseudocount)
        # Log-probabilities are held in 8 bits, so a near tie may go either way.
        assert likelihoods[name] == pytest.approx(max(likelihoods.values()), abs=0.3)


def test_reads_get_their_species(lab, markers):
    assert names_called(textbook(lab, markers), READS) == list(GENES)


def test_a_call_does_not_depend_on_strand_neighbours_or_mate_order(lab, markers):
    classifier = textbook(lab, markers)
    reads = [mutated(read[:80], 0.05, 1) for read in READS]
    calls = calls_of(classifier, reads)
    assert len(set(calls["confidence"])) > 3
    flipped = [twins.reverse_complement(read) for read in reversed(reads)]
    assert calls_of(classifier, flipped).tolist() == calls.tolist()[::-1]
    assert (
        calls_of(classifier, reads, READS).tolist() == calls_of(classifier, READS, reads).tolist()
    )


def test_shuffled_and_unusable_reads_are_unclassified(lab, markers):
    random = np.random.default_rng(1)
    shuffled = ["".join(random.permutation(list(read))) for read in READS]
    calls = calls_of(textbook(lab, markers), [*shuffled, "G" * 150, "ACG", "", "N" * 50])
    expected = ["no_match"] * len(READS) + [
        "low_complexity",
        "too_short",
        "too_short",
        "ambiguous_bases",
    ]
    assert [REASONS[reason] for reason in calls["reason"]] == expected


def test_the_errors_of_a_read_do_not_count_for_the_class_with_fewest_references(lab):
    gene = random_bases(1500, 1)
    many = [reference(f"r{n}", mutated(gene, 0.002, n), "Multus a") for n in range(50)]
    lone = reference("lone", mutated(gene, 0.04, 99), "Solus a")
    lab.add("lopsided", [*many, lone], model="composition")
    reads = [noisy(gene, 0.1, seed) for seed in range(20)]
    assert set(names_called(textbook(lab, "lopsided"), reads)) - {None} == {"Solus a"}
    allowing = names_called(textbook(lab, "lopsided", error_rate=0.1), reads)
    assert set(allowing) <= {"Multus a", "Bacteria"}


def test_a_chimera_falls_back_to_the_genus(lab, markers):
    chimera = GENES["G0 s0"][0] + GENES["G0 s1"][0]
    assert names_called(textbook(lab, markers, confidence=0.9), [chimera]) == ["G0"]


@pytest.mark.parametrize("copies", [2, 50])
def test_identical_references_get_their_common_ancestor(lab, copies):
    gene = GENES["G0 s0"][0]
    same = [reference(f"r{n}", gene, f"Geminus s{n}") for n in range(copies - 1)]
    lab.add(f"same{copies}", [*same, reference("z", gene, "Zeta s1")], model="composition")
    assert names_called(textbook(lab, f"same{copies}"), [gene]) == ["Bacteria"]
    favoured = textbook(lab, f"same{copies}", priors=[Prior(taxon="Zeta", weight=2)])
    assert names_called(favoured, [gene]) == ["Zeta s1"]


def test_leaving_a_reference_out_is_as_if_it_were_not_there(lab, markers):
    classifier = textbook(lab, markers)
    before = calls_of(classifier, READS).tolist()
    lab.add("markers-less-one", MARKERS[1:], model="composition")
    with classifier.without(0) as without:
        assert (
            calls_of(without, READS).tolist()
            == calls_of(textbook(lab, "markers-less-one"), READS).tolist()
        )
    with classifier.without(79):
        assert calls_of(classifier, READS).tolist() == before


def test_abundance_is_a_share_of_reads_and_has_no_verdict(lab, markers):
    rows, _ = sample_of(textbook(lab, markers), READS[:1] * 30)
    assert (rows["G0 s0"].reads, rows["G0 s0"].verdict) == (30, "undetermined")


def test_a_table_that_would_not_fit_is_refused_when_it_is_asked_for(lab):
    many = [reference(f"r{n}", random_bases(20, n), f"G s{n}") for n in range(600)]
    with pytest.raises(LimitExceeded, match="600 taxa at k = 12"):
        lab.add("huge", many, model="composition", k=12)


def test_a_panel_keeps_its_model(lab, markers):
    with pytest.raises(Conflict, match="this panel has 8"):
        lab.add(markers, MARKERS, k=6)
    with pytest.raises(Conflict, match="this panel has composition"):
        lab.add(markers, MARKERS, model="genome")
    with pytest.raises(InvalidInput, match="only the composition model"):
        lab.add("world", MARKERS, k=6)
