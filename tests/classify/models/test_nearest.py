import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqbits.errors import InvalidInput
from seqbits.panels import NewReference
from seqbits.parameters.classify import Prior
from seqbits.results.samples import REASONS
from seqbits_classify.models.amplicon.nearest import NearestClassifier
from seqbits_classify.models.batches import fragments_of
from tests.classify import twins
from tests.classify.synthetic import calls_of, mutated, names_called, random_bases, records

# Two phyla of three families of ten genera of five species, with two references each. That is 600
# references and 360 pools, in two blocks of the matrix.
ANCESTOR = random_bases(700, seed=7)
FAMILIES = {
    (p, f): mutated(mutated(ANCESTOR, 0.05, p), 0.05, 10 + 3 * p + f)
    for p in range(2)
    for f in range(3)
}
GENERA = {
    f"d__Bacteria;p__P{p};f__F{p}{f};g__G{p}{f}{g}": mutated(family, 0.035, int(f"1{p}{f}{g}"))
    for (p, f), family in FAMILIES.items()
    for g in range(10)
}
SPECIES = {
    f"{genus};s__{genus[-4:]} s{s}": mutated(gene, 0.012, int(f"2{genus[-3:]}{s}"))
    for genus, gene in GENERA.items()
    for s in range(5)
}
MARKERS = [
    NewReference(f"r{n}.{copy}", {"gene": mutated(gene, 0.003, 2 * n + copy)}, lineage)
    for n, (lineage, gene) in enumerate(SPECIES.items())
    for copy in range(2)
]
KNOWN = SPECIES["d__Bacteria;p__P1;f__F12;g__G123;s__G123 s4"]


@pytest.fixture(scope="module")
def classifier(lab):
    lab.add("tree", MARKERS, model="composition")
    return lab.classifier("tree")


@pytest.fixture(scope="module")
def held(classifier):
    """Each reference's k-mers and lineage, in the panel's order."""
    by_name = {marker.name: marker for marker in MARKERS}
    markers = [by_name[reference.name] for reference in classifier.contents.references]
    return [(set(twins.kmer_counts(m.sequences["gene"], 8)), m.lineage.split(";")) for m in markers]


@given(st.sampled_from(list(SPECIES.values())), st.integers(0, 700), st.floats(0, 0.1))
def test_the_kernels_count_what_sets_count(classifier, held, gene, length, divergence):
    read = mutated(gene, divergence, length)[:length] + "N" + gene[:20]
    kmers = set(twins.kmer_counts(read, 8))
    hits = [len(kmers & own) for own, _ in held]
    found = classifier.neighbours(fragments_of(records([read])))
    nearest = found.references[0, 0, 0]
    assert (found.kmers[0], hits[nearest]) == (len(kmers), max(hits))
    for rank, depth, pool_depth in (1, 2, 4), (4, 3, 4), (5, 4, 4), (6, 5, 5):
        clade = held[nearest][1][:depth]
        outside = [
            n for n, (_, lineage) in zip(hits, held, strict=True) if lineage[:depth] != clade
        ]
        assert found.hits[0, rank].tolist() == [max(hits), max(outside)]
        for reference, pooled in zip(
            found.references[0, rank], found.pooled_hits[0, rank], strict=True
        ):
            taxon = held[reference][1][:pool_depth]
            pool = [kmers & own for own, lineage in held if lineage[:pool_depth] == taxon]
            assert pooled == len(set().union(*pool))


def test_a_read_is_called_only_as_deep_as_the_panel_knows_it(classifier):
    reads = [
        KNOWN,
        mutated(GENERA["d__Bacteria;p__P1;f__F12;g__G123"], 0.015, 1),
        mutated(FAMILIES[1, 2], 0.035, 2),
        mutated(ANCESTOR, 0.06, 3),
    ]
    assert names_called(classifier, reads) == ["G123 s4", "G123", "F12", "Bacteria"]
    percents = classifier.classify(records(reads)).lineages["percents"]
    assert (percents >= 50).sum(axis=1).tolist() == [7, 6, 5, 1]
    assert np.all(np.diff(percents.astype(int)) <= 0)


def test_a_call_depends_on_neither_strand_nor_what_lies_beyond_the_gene(classifier):
    reads = [mutated(gene, 0.01, 1)[:250] for gene in SPECIES.values()]
    flipped = [twins.reverse_complement(read) for read in reversed(reads)]
    assert calls_of(classifier, flipped).tolist() == calls_of(classifier, reads).tolist()[::-1]
    assert names_called(classifier, [KNOWN + random_bases(2000, 9)]) == ["G123 s4"]


def test_a_noisy_read_gets_its_genus_once_its_errors_are_known(lab, classifier):
    reads = [mutated(KNOWN, 0.07, seed) for seed in range(20)]
    allowing = names_called(lab.classifier("tree", error_rate=0.07), reads)
    assert set(allowing) <= {"G123", "G123 s4"}
    assert "F12" in names_called(classifier, reads)
    by_qualities = calls_of(classifier, reads, qualities=[",-" * 350] * len(reads))["node"]
    assert {classifier.contents.taxonomy.taxa[n].name for n in by_qualities} <= {"G123", "G123 s4"}


def test_unrelated_and_unusable_reads_are_unclassified(classifier):
    reads = [random_bases(250, 1), random_bases(200_000, 2), "GA" * 75, "ACG", "", "N" * 50]
    assert [REASONS[reason] for reason in calls_of(classifier, reads)["reason"]] == [
        *("no_match", "no_match", "low_complexity", "too_short", "too_short", "ambiguous_bases")
    ]


def test_a_panel_of_one_genus_does_not_claim_other_phyla(lab):
    lab.add("one-genus", MARKERS[:1], model="composition")
    reads = [MARKERS[0].sequences["gene"], KNOWN]
    assert names_called(lab.classifier("one-genus"), reads) == ["G000 s0", None]
    assert names_called(lab.classifier("one-genus", background=False), [ANCESTOR]) == ["P0"]


def test_identical_references_get_their_common_ancestor_unless_a_prior_decides(lab):
    same = [NewReference(n, {n: KNOWN}, f"d__Bacteria;f__F;g__{n}") for n in ("Alpha", "Zeta")]
    lab.add("twins", same, model="composition")
    assert names_called(lab.classifier("twins"), [KNOWN]) == ["F"]
    favoured = lab.classifier("twins", priors=[Prior(taxon="Zeta", weight=10)])
    assert names_called(favoured, [KNOWN]) == ["Zeta"]


def test_leaving_a_reference_out_is_as_if_it_were_not_there(lab):
    lab.add("twenty", MARKERS[:20], model="composition")
    lab.add("nineteen", MARKERS[1:20], model="composition")
    reads = [marker.sequences["gene"][:300] for marker in MARKERS[:20]]
    columns = ["node", "confidence", "hits"]
    expected = calls_of(lab.classifier("nineteen"), reads)[columns].tolist()
    whole = lab.classifier("twenty")
    assert calls_of(whole, reads)[columns].tolist() != expected
    with whole.without(0) as without:
        assert calls_of(without, reads)[columns].tolist() == expected


def test_a_panel_of_genomes_stays_with_the_textbook(lab):
    lab.add(
        "genomes", [NewReference("a", {"a": random_bases(30_000, 1)}, "g__A")], model="composition"
    )
    assert not isinstance(lab.classifier("genomes"), NearestClassifier)
    with pytest.raises(InvalidInput, match="needs marker genes"):
        lab.classifier("genomes", method="nearest")
    with pytest.raises(InvalidInput, match="only a composition panel"):
        lab.classifier("world", method="textbook")
