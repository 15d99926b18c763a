"""Real reads with default settings. Their samples.tsv says how the truth of each is known."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.catalog import short_reads, write_fastq
from seqbits.analyses.classify.sample import CLASSIFY
from seqbits.analyses.runner import run_analysis
from seqbits.formats.references import read_references
from tests.classify.real import FOLDER
from tests.classify.synthetic import table

REAL = FOLDER / "real"
COLI, SARS, TB = "Escherichia coli", "SARS-CoV-2", "Mycobacterium tuberculosis"
PNEUMOCOCCUS, AUREUS = "Streptococcus pneumoniae", "Staphylococcus aureus"
EBOLA = "Zaire ebolavirus"
TRUTH = {
    "spn_R1.fq.gz": {PNEUMOCOCCUS},
    "cov_czid_R1.fq.gz": {SARS},
    "cov_snap_R1.fq.gz": {SARS},
    "cov_ont.fq.gz": {SARS},
    "cov_spike.fq.gz": {SARS},
    "ebola.bam": {EBOLA},
    "tb_targeted.fq.gz": {TB},
    "ecoli_loci.fq.gz": {COLI},
    "bee_72bp.fq.gz": {"Deformed wing virus", "Varroa destructor virus 1"},
    "ont_metagenome.fq.gz": {COLI},
    "simulated_two_ecoli.fa.gz": {COLI},
}
BACKGROUND = "background_R1.fq.gz"
TARGETED = "cov_spike.fq.gz", "tb_targeted.fq.gz", "ecoli_loci.fq.gz"


@pytest.fixture(scope="module")
def classified(data, suite, tmp_path_factory):
    """Gives the result of some files of reads, with their mates, and its folder."""
    assert {row["reads"] for row in table(REAL / "samples.tsv")} == {*TRUTH, BACKGROUND}

    @cache
    def classified(*files, **options):
        reads = [REAL / file for file in files]
        mates = [path.with_name(path.name.replace("_R1.", "_R2.")) for path in reads]
        inputs = {"reads": reads, "mates": mates if mates != reads else []}
        checked = CLASSIFY.options(panel="real", cami=True, **options)
        folder = tmp_path_factory.mktemp("real") / "out"
        return run_analysis(CLASSIFY, client, inputs, checked, folder, report=False), folder

    with suite.client() as client:
        client.add_to_panel("real", read_references(REAL / "panel.tsv"))
        yield classified


def row_of(species, folder):
    return next(row for row in table(folder / "abundance.tsv") if row["name"] == species)


@pytest.mark.parametrize("file", TRUTH)
def test_a_sample_gives_its_truth_and_nothing_else(classified, file):
    result, _ = classified(file, targeted=file in TARGETED)
    assert set(result.summary["present"]) == TRUTH[file]


def test_a_metagenome_outside_the_panel_holds_only_its_trace(classified):
    """Its 11 pairs of E. coli need not be told from Shigella's."""
    result, folder = classified(BACKGROUND)
    assert result.summary["holds"] == [int(row_of(COLI, folder)["taxid"])]
    assert result.summary["unknown_share"] > 0.99


@pytest.mark.parametrize(
    ("file", "identity", "covered"),
    [
        ("cov_spike.fq.gz", (0.99, 1), (0.05, 0.15)),  # The gene is 13% of the genome.
        ("tb_targeted.fq.gz", (0.9977, 1), (0.05, 0.07)),
        ("ecoli_loci.fq.gz", (0.97, 1), (0, 0.05)),
    ],
)
def test_loci_are_partial_unless_they_are_said_to_be_targeted(classified, file, identity, covered):
    [species] = TRUTH[file]
    result, folder = classified(file, expected=species)
    row = row_of(species, folder)
    assert (row["call"], row["doubt"]) == ("undetermined", "partial")
    assert identity[0] <= float(row["identity"]) <= identity[1]
    assert covered[0] < float(row["covered"]) < covered[1]
    assert (result.summary["qc"], result.summary["flags"]) == ("review", ["undetermined"])
    assert result.summary["unknown_share"] <= 1.001 - float(row["share_of_sample"])
    assert "give --targeted" in result.findings[1]


@pytest.mark.parametrize(
    ("file", "reference", "truth"),
    [("ebola.bam", "NC_002549.1", 0.9699), ("tb_targeted.fq.gz", "H37Rv", 0.9997)],
)
def test_the_identity_is_that_of_a_consensus(classified, file, reference, truth):
    result, _ = classified(file, targeted=file in TARGETED)
    found = result.summary["species"][0]
    assert found["reference"] == reference
    assert found["identity"] == pytest.approx(truth, abs=0.002)


def test_an_isolate_passes_and_fails_with_a_virus_in_it(classified):
    pure, _ = classified("spn_R1.fq.gz", expected=PNEUMOCOCCUS)
    assert (pure.summary["qc"], pure.summary["notes"]) == ("pass", [])
    mixed, _ = classified("spn_R1.fq.gz", "ebola.bam", expected=PNEUMOCOCCUS)
    assert (mixed.summary["qc"], mixed.summary["flags"]) == ("fail", ["other_organism"])
    assert EBOLA in mixed.summary["notes"][0]


def test_a_viral_sample_leads_with_its_virus_and_not_with_a_trace_of_cells(classified, tmp_path):
    genome = SimpleNamespace(path=FOLDER / "genomes/NC_007622.1.fna.gz")
    for mate, reads in enumerate(short_reads(genome, 17, np.random.default_rng(1), paired=True), 1):
        write_fastq(tmp_path / f"trace_R{mate}.fq", reads, mate)
    result, folder = classified("cov_czid_R1.fq.gz", tmp_path / "trace_R1.fq", expected=SARS)
    virus, cell = (row_of(species, folder) for species in (SARS, AUREUS))
    assert (result.summary["present"], result.summary["qc"]) == ([SARS, AUREUS], "pass")
    assert result.summary["remarks"][0].startswith(f"Too little to flag: {AUREUS} (")
    # A strain is credited with unclassified bases for the genes that its reference lacks.
    assert float(cell["share_of_sample"]) == pytest.approx(17 * 300 / result.summary["bases"], 0.15)
    assert result.findings[0].startswith(f"Present: {SARS} ({float(virus['share_of_sample']):.1%})")
    assert (float(virus["abundance"]), float(cell["abundance"])) == (0, 1)
    lines = [line.split("\t") for line in (folder / "profile.cami").read_text().splitlines()]
    first, second = (cells for cells in lines if cells[1:2] == ["species"])
    assert first[3].endswith(SARS)
    assert float(first[4]) == pytest.approx(100 - float(second[4]), abs=1e-5)
    assert float(second[4]) < 0.1
