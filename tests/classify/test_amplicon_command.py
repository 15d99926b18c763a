import json

import pytest

from tests.classify.synthetic import fasta, mutated, random_bases, table

FAMILY = random_bases(400, seed=11)
GENES = {genus: mutated(FAMILY, 0.04, seed) for seed, genus in enumerate(["Alpha", "Beta", "New"])}


@pytest.fixture
def markers(cli, panel, tmp_path):
    labelled = {f"{g} d__Bacteria;f__Greek;g__{g}": GENES[g] for g in ("Alpha", "Beta")}
    (tmp_path / "markers.fa").write_text(fasta(labelled))
    cli("panel", "add", panel, "markers.fa", "--model", "composition")
    return "--panel", panel, "--no-report"


def test_sizes_count_as_that_many_reads(cli, markers, tmp_path):
    sizes = {"Alpha": 3, "Beta": 40, "New": 6, "Junk": 2}
    genes = GENES | {"Junk": random_bases(400, seed=12)}
    (tmp_path / "asvs.fa").write_text(fasta({f"{g};size={n};": genes[g] for g, n in sizes.items()}))
    copies = {f"{g}{copy}": genes[g] for g, n in sizes.items() for copy in range(n)}
    (tmp_path / "reads.fa").write_text(fasta(copies))
    for name in "asvs", "reads":
        cli("classify", f"{name}.fa", *markers, "-o", name)
    for name in "abundance.tsv", "kraken.report":
        assert (tmp_path / "asvs" / name).read_text() == (tmp_path / "reads" / name).read_text()
    asvs, reads = (
        json.loads((tmp_path / n / "result.json").read_text()) for n in ("asvs", "reads")
    )
    assert asvs["summary"] == reads["summary"]
    assert (asvs["summary"]["reads"], asvs["parameters"]["method"]) == (51, "nearest")

    alpha, _, new, junk = table(tmp_path / "asvs/lineages.tsv")
    assert (alpha["size"], alpha["genus"], alpha["phylum"]) == ("3", "Alpha", "")
    assert float(new["genus_confidence"]) < 0.5 <= float(new["family_confidence"])
    assert (junk["domain"], junk["domain_confidence"]) == ("", "")


def test_the_textbook_method_gives_confidences_too_and_a_bad_size_is_refused(
    cli, markers, tmp_path
):
    cli("classify", "-", *markers, "--method", "textbook", "-o", "out", stdin=fasta(GENES))
    alpha, *_ = table(tmp_path / "out/lineages.tsv")
    assert (alpha["genus"], alpha["genus_confidence"], alpha["size"]) == ("Alpha", "1.00", "1")
    refused = cli("classify", "-", *markers, stdin=fasta({"a;size=1.5": FAMILY}), exit_code=2)
    assert "a;size=1.5: its size must be a whole number" in refused.stderr


def test_noisy_reads_without_qualities_get_a_hint(cli, markers):
    reads = fasta({seed: mutated(GENES["Alpha"], 0.1, seed) for seed in range(20, 40)})
    assert "give --error-rate" in cli("classify", "-", *markers, "-o", "a", stdin=reads).stderr
    allowing = cli("classify", "-", *markers, "--error-rate", 0.1, "-o", "b", stdin=reads)
    assert ("Most abundant: Alpha" in allowing.stdout, allowing.stderr) == (True, "")
