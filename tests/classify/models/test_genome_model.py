import os
import shutil
import subprocess
import sys
from functools import cache, partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqbits.errors import InvalidInput
from seqbits.parameters.classify import Prior
from seqbits.results.samples import REASONS
from seqbits.v1.classify_pb2 import Reason
from seqbits_classify.kernels import calls as call_codes
from seqbits_classify.kernels.genome_settings import GENOME
from seqbits_classify.kernels.pieces import LONG_READ
from seqbits_classify.models import genome_index
from seqbits_classify.models.placements import pieces_of, place
from seqbits_common.jit.encoding import UNKNOWN, encode
from seqbits_common.placement.packed import unpack
from seqbits_common.placement.references import GAP, laid_out
from tests.classify import twins
from tests.classify.synthetic import (
    BETA,
    GAMMA,
    LETTERS,
    Lab,
    calls_of,
    mutated,
    names_called,
    noisy,
    random_bases,
    reads_from,
    records,
    reference,
    summary_of,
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


def with_variable_regions(gene, size, seed):
    """As in a 16S gene: of every 150 bases, the last `size` are unrelated, the rest alike."""
    return "".join(
        mutated(gene[at : at + 150 - size], 0.01, seed + at) + random_bases(size, [seed, at])
        for at in range(0, len(gene), 150)
    )


READS = varied_reads(2)


@pytest.fixture(scope="module")
def families(lab):
    references = [
        reference(f"g{n:02}", bases, lineage[-1]) for n, (bases, lineage) in enumerate(FAMILIES)
    ]
    return lab.add("families", references, model="genome").version.panel


@pytest.fixture(scope="module")
def twin():
    def around(bases):
        codes = np.append(np.uint8(UNKNOWN), encode(bases.encode()))
        laid = LETTERS[unpack(np.concatenate(list(laid_out([[codes]]))))].tobytes().decode()
        return laid[GAP + 1 - twins.GenomeModel.MARGIN :]

    return twins.GenomeModel(FAMILIES, cache(around))


@pytest.mark.parametrize("errors", [0.0, 0.01])
def test_calls_are_the_twins(lab, families, twin, errors):
    first, other = FAMILIES[0][0], FAMILIES[9][0]
    odd = [first[:75] + other[:75], first[300:370] + first[372:450], random_bases(150, 99)]
    reads = [read for read in varied_reads(4) if len(read) < LONG_READ] + odd
    classifier = lab.classifier(families, error_rate=errors)
    depths = set()
    for read, call in zip(reads, calls_of(classifier, reads), strict=True):
        if (expected := twin.call(read, errors)) is None:
            assert call["node"] == call_codes.NONE
            continue
        lineage = tuple(step.name for step in classifier.contents.taxonomy.lineage(call["node"]))
        assert (lineage, pytest.approx(call["confidence"], abs=1e-4)) == expected
        depths.add(len(lineage))
    assert depths == {1, 2, 3}


def test_the_chains_of_a_long_read_are_the_twins(lab, families, twin):
    classifier = lab.classifier(families)
    for seed, (bases, _) in enumerate(FAMILIES):
        pieces = pieces_of([records([noisy(bases[:900], 0.05, seed)])], LONG_READ)
        [(start, length)] = pieces.rows[["start", "length"]].tolist()
        tile = LETTERS[unpack(pieces.strands)[start : start + length]].tobytes().decode()
        scores = place(pieces, classifier.indexes)["score"].tolist()
        expected = [own.score for own in twin.chains(tile)[1].values()]
        assert (
            sorted(score for score in scores if score >= GENOME.chain_score)
            == sorted(score for score in expected if score >= GENOME.chain_score)
            != []
        )


@pytest.mark.parametrize("errors", [None, 0.01])
def test_the_calls_of_long_reads_are_the_twins(lab, families, twin, errors):
    reads = [
        noisy(mutated(bases[-length:], distance, seed), noise, seed)
        for seed, (bases, _) in enumerate(FAMILIES[::2])
        for length, distance, noise in (
            (350, 0, 0.2),
            (1500, 0, 0.06),
            (900, 0.12, 0.03),
            (700, 0.2, 0),
        )
    ]
    reads += [
        FAMILIES[0][0] + FAMILIES[9][0][:700],
        *(with_variable_regions(bases, 40, seed) for seed, (bases, _) in enumerate(FAMILIES[::3])),
        FAMILIES[4][0][:200] + random_bases(50_000, 99),
    ]
    classifier, outcomes = lab.classifier(families, error_rate=errors), set()
    for read in reads:
        [call], expected = calls_of(classifier, [read]), twin.call_long(read, errors)
        outcomes.add(REASONS[call["reason"]])
        if expected is None:
            assert call["node"] == call_codes.NONE
            continue
        lineage = tuple(step.name for step in classifier.contents.taxonomy.lineage(call["node"]))
        assert lineage == expected[0]
        assert (call["confidence"], call["identity"]) == pytest.approx(expected[1:], abs=1e-4)
    assert outcomes == {"", "shared", "divergent", "weak_match", "no_match"}
    assert lineage == ("Bacteria",)


def test_a_gene_that_differs_in_its_variable_regions_gets_no_species(lab):
    lab.add("beta", [reference("beta", BETA, "Betus solus")], model="genome")
    genes = reads_from(BETA, 20, 1500)
    reads = [with_variable_regions(gene, 40, seed) for seed, gene in enumerate(genes)]
    same = [1 - twins.mapping.differences(*pair) / 1500 for pair in zip(reads, genes, strict=True)]
    assert np.mean(same) == pytest.approx(0.79, abs=0.01)
    classifier = lab.classifier("beta")
    assert "Betus solus" not in names_called(classifier, reads)
    assert set(names_called(classifier, genes)) == {"Betus solus"}


@pytest.mark.parametrize(
    "change",
    [
        lambda read: read[:300] + random_bases(40, 1) + read[300:],
        lambda read: read[:200] + "N" * 200 + read[400:],
        lambda read: random_bases(150, 2) + read[150:450] + random_bases(150, 3),
    ],
    ids=["an insertion", "a scaffold's gap", "foreign ends"],
)
def test_what_a_long_read_does_not_share_is_no_divergence(lab, families, change):
    reads = [change(read) for read in reads_from(FAMILIES[4][0], 10, 600)]
    assert calls_of(lab.classifier(families), reads)["identity"].min() > 0.97


def test_mates_add_their_evidence_in_either_order(lab, families):
    near, far = FAMILIES[0][0], FAMILIES[2][0]
    starts = [start for start in range(0, 1400, 10) if near[start:][:50] == far[start:][:50]]
    shared, telling = near[starts[0] :][:50], twins.reverse_complement(far[1200:1500])
    classifier = lab.classifier(families)
    assert names_called(classifier, [shared]) == ["G0"]
    assert names_called(classifier, [shared, telling], [telling, shared]) == ["G0 s2"] * 2


@pytest.mark.parametrize(
    "read",
    [
        BETA[:75] + BETA[76:151],
        BETA[:60] + random_bases(90, seed=30),
        "N".join(BETA[start : start + 49] for start in (0, 50, 100)),
        noisy(BETA[:3000], 0.12, seed=1),
        mutated(BETA, 0.02, seed=1),
    ],
    ids=["indel", "adapter", "unknown bases", "noisy and long", "contig"],
)
def test_reads_as_they_really_are_reach_their_species(lab, read):
    assert names_called(lab.classifier("world"), [read]) == ["Betus solus"]


def test_a_seed_of_more_species_than_a_cache_line_holds_is_found_in_all(lab):
    shared = random_bases(200, seed=1)
    references = [
        reference(f"g{n}", shared + random_bases(200, n + 2), f"Multus s{n}") for n in range(300)
    ]
    lab.add("crowd", references, model="genome")
    calls = calls_of(classifier := lab.classifier("crowd"), [shared] * 50)
    assert calls["reason"].tolist() == [call_codes.SHARED] * 50
    assert names_called(classifier, [references[299].sequences["g299"][100:]]) == ["Multus s299"]


def test_strains_and_repeats_do_not_add_to_a_reads_placements(lab):
    unit = random_bases(300, seed=1)
    strains = [
        reference(f"g{n}", mutated(BETA[:3000], 0.001, n), "Betus solus") for n in range(200)
    ]
    lab.add("strains", [*strains, reference("r", unit * 2000, "Betus alter")], model="genome")
    reads = [*reads_from(BETA[:3000], 100), *reads_from(unit * 2, 100)]
    classifier = lab.classifier("strains")
    assert place(pieces_of([records(reads)], LONG_READ), classifier.indexes).size < 3 * len(reads)
    assert names_called(classifier, reads) == ["Betus solus"] * 100 + ["Betus alter"] * 100


def test_a_new_version_indexes_only_the_species_that_changed(lab, families, tmp_path, monkeypatch):
    monkeypatch.setattr(genome_index, "REUSED_FROM", 0)
    references = [
        reference(f"g{n:02}", bases, lineage[-1]) for n, (bases, lineage) in enumerate(FAMILIES)
    ]
    growing = Lab(tmp_path)
    growing.add("panel", references[:0:-1], model="genome")
    growing.classifier("panel")
    growing.add("panel", references[:1])
    classifier = growing.classifier("panel")
    assert [index.references.size for index in classifier.indexes] == [19, 2]
    assert (
        calls_of(classifier, READS).tobytes() == calls_of(lab.classifier(families), READS).tobytes()
    )


@pytest.mark.parametrize("length", [150, 1000])
def test_a_summary_does_not_depend_on_how_the_index_was_built(tmp_path, monkeypatch, length):
    """Long reads of one species have stray hits on its distant sister, which is indexed apart."""
    monkeypatch.setattr(genome_index, "REUSED_FROM", 0)
    sister = mutated(BETA[:15_000], 0.2, seed=1)
    reads = [*reads_from(BETA[:15_000], 150, length), *reads_from(sister, 30, length)]
    reads = [noisy(read, 0.03, seed) for seed, read in enumerate(reads)]
    growing = Lab(tmp_path)
    growing.add("panel", [reference("b", BETA, "Betus solus")], model="genome")
    growing.classifier("panel")
    growing.add("panel", [reference("s", sister, "Betus alter")])
    in_two = growing.classifier("panel")
    shutil.rmtree(tmp_path / "indexes")
    whole = growing.classifier("panel")
    assert [len(in_two.indexes), len(whole.indexes)] == [2, 1]
    assert summary_of(in_two, reads) == summary_of(whole, reads)


@given(st.randoms())
def test_a_call_does_not_depend_on_strand_neighbours_or_batch(lab, families, random):
    classifier = lab.classifier(families)
    reads = random.sample(READS, 60)
    together = calls_of(classifier, reads)
    for read, call in list(zip(reads, together, strict=True))[::6]:
        flipped = calls_of(classifier, [twins.reverse_complement(read)])
        assert flipped.tobytes() == call.tobytes()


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
    read, classifier = BETA[:45] + random_bases(105, seed=3), lab.classifier("world")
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
    assert np.load(tmp_path / "calls.npy").tobytes() == expected.tobytes()
