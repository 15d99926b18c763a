"""The floors are Kraken2's figures on the same reads, which the benchmarks measure anew."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.catalog import short_reads, write_fastq
from seqbits.analyses.classify.sample import CLASSIFY
from seqbits.analyses.runner import run_analysis
from seqbits.formats.references import read_references
from seqbits.parameters.classify import ClassifyParameters
from seqbits.parameters.panel import AddParameters
from tests.classify import real


@pytest.fixture(scope="module")
def references(data, suite):
    with suite.client() as client:
        return client.add_to_panel("references", real.references()).panel.name


def parameters(panel, reads):
    return ClassifyParameters(panel=panel, error_rate=real.ERROR_RATES[reads])


@pytest.mark.parametrize(
    ("reads", "species", "genus"),
    [
        ("simulated_short", (74.98, 83.57 - 0.1), (50.41 + 3, 98.29 - 0.1)),
        ("simulated_long", (79.90, 80.44 - 0.1), (55.31 + 3, 97.45 - 0.1)),
        ("real_hiseq", (78.60, 97.64 - 0.5), (78.87, 98.10 - 0.5)),
        ("real_nanopore", (79.51, 99.66), (79.51, 99.66)),
    ],
)
def test_sensitivity_and_precision(client, references, reads, species, genus):
    result = client.classify(real.reads_file(reads), parameters(references, reads))
    score = real.score(result, result.calls.names, result.calls.taxids.tolist())
    assert score.species_sensitivity >= species[0]
    assert score.species_precision >= species[1]
    assert score.genus_sensitivity >= genus[0]
    assert score.genus_precision >= genus[1]
    assert score.genus_called["far"] <= 0.18
    assert max(score.genus_called["random"], score.genus_called["host"]) <= 0.01


@pytest.mark.parametrize(
    ("reads", "species"),
    [("simulated_long", (79.90, 80.44 + 3)), ("real_nanopore", (79.51, 99.66))],
)
def test_long_reads_need_no_stated_error_rate(client, references, reads, species):
    result = client.classify(real.reads_file(reads), references)
    score = real.score(result, result.calls.names, result.calls.taxids.tolist())
    assert score.species_sensitivity >= species[0]
    assert score.species_precision >= species[1]


@pytest.mark.parametrize(("reads", "strains"), [("simulated_short", 6), ("simulated_long", 5)])
def test_new_strains_are_present_and_relatives_are_not(client, references, reads, strains):
    """Six are within 95% of the panel. The long reads of one overlap too little to tell."""
    found, false = real.judge_verdicts(
        (source, client.classify(sample, parameters(references, reads)))
        for source, sample in real.reads_by_source(real.reads_file(reads))
    )
    assert (len(found), false) == (strains, [])


@pytest.mark.parametrize("length", [36, 50, 75, 100, 150])
def test_no_qualities_turn_a_commensal_into_a_pathogen(client, references, tmp_path, length):
    commensals = ("Streptococcus mitis", "Haemophilus parainfluenzae")
    for source, reads in real.reads_by_source(real.reads_file("simulated_short")):
        for pattern in ("I", "!", "5?", "F:,", "+,") if source.species_name in commensals else ():
            qualities = (pattern * length)[:length]
            lines = (f"@r\n{read[:length].decode()}\n+\n{qualities}\n" for read in reads.values())
            (tmp_path / "reads.fq").write_text("".join(lines))
            sample = client.classify(tmp_path / "reads.fq", references)
            assert sample.abundances[0].taxon.name.split()[0] == source.species_name.split()[0]
            assert "present" not in {row.verdict for row in sample.abundances}


def test_16s_genes_get_their_genus_and_shuffled_ones_nothing(client, data):
    genes = list(read_references(data / "classify/rRNA16S.gold.fasta.gz"))
    held_out = genes[::10]
    panel = [gene for number, gene in enumerate(genes) if number % 10]
    client.add_to_panel("gold", panel, AddParameters(model="composition"))
    lineages = {gene.lineage for gene in panel}
    queries = [gene for gene in held_out if gene.lineage in lineages]
    reads = {gene.name: gene.sequences[gene.name] for gene in queries}
    result = client.classify(reads, "gold")
    called = [result.taxa[taxid].name for taxid in result.calls.taxids]
    right = [gene.lineage.endswith(f"; {name}") for gene, name in zip(queries, called, strict=True)]
    wrong = [result.taxa[taxid].rank == "genus" for taxid in result.calls.taxids] & ~np.array(right)
    assert np.mean(right) >= 0.82
    assert np.mean(wrong) <= 0.02

    random = np.random.default_rng(1)
    shuffled = {
        name: random.permutation(np.frombuffer(read, np.uint8)).tobytes()
        for name, read in reads.items()
    }
    assert client.classify(shuffled, "gold").classified == 0
    pacbio = client.classify(data / "classify/reads/real_pacbio_16S.fastq.gz", "gold")
    assert pacbio.classified == pacbio.reads == 500


def test_nanopore_16s_reads_get_the_genera_of_their_mock_community(client, data):
    folder = data / "classify/amplicons"
    genes = read_references(folder / "rdp16.fa.gz")
    client.add_to_panel("rdp", genes, AddParameters(model="composition"))
    result = client.classify(folder / "zymo_nanopore.fq.gz", "rdp")
    taxa = [result.taxa[taxid] for taxid in result.calls.taxids]
    genera = Counter(taxon.name for taxon in taxa if taxon.rank == "genus")
    members = dict(genera.most_common(8))
    assert set(members) == {
        *("Bacillus", "Enterococcus", "Escherichia/Shigella", "Lactobacillus"),
        *("Listeria", "Pseudomonas", "Salmonella", "Staphylococcus"),
    }
    assert sum(members.values()) >= 0.8 * result.reads
    assert genera.total() - sum(members.values()) < 0.03 * result.reads


def test_16s_genes_of_absent_genera_stop_at_a_true_ancestor(client, data):
    genes = list(read_references(data / "classify/rRNA16S.gold.fasta.gz"))
    absent = ("; Campylobacter", "; Akkermansia")
    queries = [gene for gene in genes if gene.lineage.endswith(absent)]
    panel = [gene for gene in genes[::2] if not gene.lineage.endswith(absent)]
    client.add_to_panel("gold-less-two", panel, AddParameters(model="composition"))
    result = client.classify({g.name: g.sequences[g.name] for g in queries}, "gold-less-two")
    assert len(queries) > 10
    for gene, taxid in zip(queries, result.calls.taxids, strict=True):
        assert result.taxa[taxid].name in gene.lineage.split("; ")


SALMONELLA, COLI, O157 = "GCF_000006945.2", "GCF_003697165.2", "NC_002695.2"
AUREUS, FAECIUM, CHLAMYDIA = "NC_007622.1", "GCF_001544255.1", "NC_002179.2"


@pytest.fixture
def decide(client, references, tmp_path):
    """The decision and flags on a sample with this many pairs of each genome."""

    def decide(pairs_of, **options):
        random, inputs = np.random.default_rng(1), {}
        genomes = (SimpleNamespace(path=real.FOLDER / f"genomes/{n}.fna.gz") for n in pairs_of)
        parts = [short_reads(next(genomes), n, random, paired=True) for n in pairs_of.values()]
        for mate, (role, reads) in enumerate(
            zip(("reads", "mates"), np.hstack(parts), strict=True)
        ):
            inputs[role] = [write_fastq(tmp_path / f"{role}.fq", reads, mate + 1)]
        options, folder = CLASSIFY.options(panel=references, **options), tmp_path / "out"
        summary = run_analysis(CLASSIFY, client, inputs, options, folder, report=False).summary
        print(*summary["notes"])
        return summary["qc"], *summary["flags"]

    return decide


@pytest.mark.parametrize(
    ("pairs_of", "expected", "outcome"),
    [
        ({O157: 20_000}, "E. coli", ["pass"]),
        ({AUREUS: 200}, "S. aureus", ["pass"]),
        ({SALMONELLA: 19_800, O157: 200}, "S. enterica", ["fail", "other_organism"]),
        ({SALMONELLA: 99_000, O157: 1_000}, "S. enterica", ["fail", "other_organism"]),
        ({COLI: 39_800, SALMONELLA: 200}, "E. coli", ["fail", "other_organism"]),
        ({AUREUS: 6_000, FAECIUM: 4_000}, "S. aureus", ["fail", "unexplained"]),
        ({AUREUS: 500, CHLAMYDIA: 9_500}, "S. aureus", ["fail", "unexplained"]),
        ({AUREUS: 15}, "S. aureus", ["fail", "too_little_data"]),
        ({AUREUS: 3_000, SALMONELLA: 3_000, O157: 300}, "S. aureus; Salmonella; E. coli", ["pass"]),
    ],
)
def test_the_decision_on_isolates_and_mixtures(decide, pairs_of, expected, outcome):
    qc, *flags = decide(pairs_of, expected=expected)
    assert (qc, set(outcome[1:]) - set(flags)) == (outcome[0], set())


def test_a_blank_full_of_what_the_panel_lacks_fails(decide):
    assert decide({CHLAMYDIA: 20_000}, blank=True) == ("fail", "contaminated_blank")


def test_an_ignored_spike_in_raises_no_flag(decide):
    pairs_of = {AUREUS: 2_000, SALMONELLA: 500}
    assert decide(pairs_of, expected="S. aureus", ignore=["Salmonella"]) == ("pass",)


def test_a_pure_assembly_passes(client, references, tmp_path):
    inputs = {"reads": [real.FOLDER / "genomes/CP000647.1.fna.gz"]}
    options = CLASSIFY.options(panel=references, expected="K. pneumoniae")
    result = run_analysis(CLASSIFY, client, inputs, options, tmp_path / "out", report=False)
    assert (result.summary["qc"], result.summary["notes"]) == ("pass", [])
