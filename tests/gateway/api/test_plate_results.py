"""One plate: its decisions, what other tools read of it, and merging it with other results."""

import gzip
import io
import json
import os
import re
import shutil
import subprocess
import zipfile

import biom
import pytest

from seqbits.results.record import Result
from tests.classify.synthetic import fastq, named, random_bases, reads_from, table
from tests.classify.twins import reverse_complement
from tests.lims import GENOMES, SPECIES, add_panel, reads
from tests.ncbi_datasets import package, write_zip
from tests.pages import run_page
from tests.servers import SEQBITS, environment

FILES = {
    "deep.fa": reads("Alpha one", 5000),
    "faint.fa": reads("Alpha one", 150, seed=1),
    "mock.fa": reads("Beta two", 300) + reads("Gamma three", 100),
    "ntc.fa": reads("Alpha one", 30, seed=2),
    "water.fa": b"",
}
SHEET = """sample_id,reads,expected,role,well
deep,deep.fa,Alpha one,,A1
007,faint.fa,Alpha one,,A2
mock.1,mock.fa,B. two; G. three,,A3
swap,mock.fa,Beta two,,A4
NTC,ntc.fa,,blank,A5
water,water.fa,,blank,A6
"""
DECISIONS = {
    "deep": ("pass", ""),
    "007": ("review", "shared_with_blank"),
    "mock.1": ("pass", ""),
    "swap": ("fail", "other_organism"),
    "NTC": ("fail", "contaminated_blank"),
    "water": ("pass", ""),
}


def decisions(path):
    return {row["sample_id"]: (row["qc"], row["flags"]) for row in table(path / "samples.tsv")}


@pytest.fixture(scope="module")
def finished(suite, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plate")
    add_panel(suite, "plate-results")
    for name, content in {**FILES, "sheet.csv": SHEET.encode()}.items():
        (folder / name).write_bytes(content)
    command = [SEQBITS, "batch", "sheet.csv", "--panel", "plate-results", "--cami", "-o", "plate"]
    subprocess.run(
        command, cwd=folder, env=environment(suite.home, server=suite.address), check=True
    )
    return folder


@pytest.fixture
def plate(finished, tmp_path):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    return tmp_path / "plate"


def test_each_sample_has_its_decision_in_the_table_its_record_and_its_linked_report(plate):
    assert decisions(plate) == DECISIONS
    page = (plate / "report.html").read_text()
    for sample_id, (qc, flag) in DECISIONS.items():
        assert f'href="samples/{sample_id}/report.html"' in page
        assert Result.read(plate / "samples" / sample_id).summary["qc"] == qc
        own_page = (plate / "samples" / sample_id / "report.html").read_text()
        assert own_page.count("QC: ") == own_page.count(f"QC: {qc}") == 1
        assert flag in own_page
    assert "Alpha one has 150 reads, and 30 in the blank NTC." in page


def test_a_corrected_sheet_changes_the_decisions_without_force(plate, cli):
    corrected = SHEET.replace("swap,mock.fa,Beta two", "swap,mock.fa,Beta|Gamma")
    (plate.parent / "sheet.csv").write_text(corrected.replace("ntc.fa,,blank", "ntc.fa,,sample"))
    done = cli("batch", "sheet.csv", "--panel", "plate-results", "--cami", "-o", "plate")
    assert "Kept the results of 4 samples" in done.stdout
    changed = {"007": ("pass", ""), "swap": ("pass", ""), "NTC": ("fail", "too_little_data")}
    assert decisions(plate) == DECISIONS | changed
    assert "shared_with_blank" not in (plate / "samples/007/report.html").read_text()


def test_replay_checks_a_samples_decision_and_takes_its_blanks_as_recorded(plate, cli):
    cli("replay", "plate/samples/007")
    record = Result.read(plate / "samples/swap")
    record.summary.update(qc="pass", flags=[], notes=[])
    record.write(plate / "samples/swap")
    assert "different\tresult.json" in cli("replay", "plate/samples/swap", exit_code=1).stdout


def test_a_command_and_a_job_decide_as_the_plate_does(plate, cli, lims):
    options = "--panel", "plate-results", "--no-report", "-o", "single"
    done = cli("classify", "mock.fa", "--expected", "Beta two", *options)
    said = re.search(r"QC: fail. Holds Gamma three \((.+)%\), which is not expected.", done.stdout)
    assert float(said[1]) == pytest.approx(25, abs=0.2)
    parameters = {"panel": "plate-results", "expected": "Beta two"}
    inputs = {"reads": [lims.upload(FILES["mock.fa"])]}
    job = lims.finished(lims.submit("classify", inputs, parameters=parameters))
    in_plate = Result.read(plate / "samples/swap").summary
    assert job["summary"] == Result.read(plate.parent / "single").summary == in_plate
    assert "kraken.report" in [output["name"] for output in job["outputs"]]


def test_the_recipe_shows_every_sample_in_multiqc_with_its_decision(suite, program, tmp_path):
    program("multiqc"), program("taxpasta")
    download = package(
        ("GCF_000000001.1", "Salmonella enterica", 28901, f">1\n{GENOMES['Alpha one']}\n"),
        ("GCF_000000002.1", "Escherichia coli", 562, f">2\n{GENOMES['Beta two']}\n"),
    )
    write_zip(tmp_path / "ncbi_dataset.zip", download)
    salmonella, coli = (reads_from(GENOMES[name], 200, 300) for name in SPECIES[:2])
    samples = {"S1": salmonella, "S2": salmonella + coli[:50], "NTC": [random_bases(300, 1)]}
    (tmp_path / "reads").mkdir()
    for sample_id, fragments in samples.items():
        for mate, side in enumerate((fragments, map(reverse_complement, fragments)), 1):
            text = fastq(named(fragment[:150] for fragment in side))
            (tmp_path / f"reads/{sample_id}_R{mate}.fq.gz").write_bytes(
                gzip.compress(text.encode())
            )
    (tmp_path / "multiqc_config.yaml").write_text("no_version_check: true\nno_ai: true\n")
    run_page("recipes/plate-qc", suite, tmp_path)

    shown = json.loads((tmp_path / "multiqc_data/multiqc_data.json").read_text())
    counts, qc = (
        shown["report_saved_raw_data"][f"multiqc_{n}"] for n in ("kraken", "seqbits_qc_table")
    )
    assert {name: row["qc"] for name, row in qc.items()} == {
        "S1": "pass",
        "S2": "fail",
        "NTC": "pass",
    }
    assert counts.keys() == samples.keys()
    assert counts["S2"]["S"] == {"Salmonella enterica": 200, "Escherichia coli": 50}
    assert list(table(tmp_path / "counts.tsv")[0]) == ["taxonomy_id", "NTC", "S1", "S2"]


def test_taxpasta_and_biom_give_the_plates_counts(plate, program):
    merged, reports = plate.parent / "merged.tsv", sorted(plate.glob("samples/*/*.report"))
    subprocess.run(
        [program("taxpasta"), "merge", "-p", "kraken2", "-o", merged, *reports], check=True
    )
    by_taxpasta = {row["taxonomy_id"]: row for row in table(merged)}
    by_biom = biom.load_table(os.fspath(plate / "taxa.biom"))
    assert list(by_biom.ids()) == list(DECISIONS)
    rows = table(plate / "taxa.tsv")
    assert len(rows) == len(SPECIES)
    for row in rows:
        name, taxid = row.pop("name"), row.pop("taxid")
        assert row == {sample_id: by_taxpasta[taxid][sample_id] for sample_id in DECISIONS}
        assert list(map(int, row.values())) == by_biom.data(taxid, "observation").tolist()
        lineage = by_biom.metadata(taxid, "observation")["taxonomy"]
        assert lineage == [
            "d__Bacteria",
            "p__",
            "c__",
            "o__",
            "f__",
            f"g__{name.split()[0]}",
            f"s__{name}",
        ]


def test_a_cami_profile_sums_each_rank(plate):
    header, *_, columns, domain, beta, gamma, two, three = (
        (plate / "samples/mock.1/profile.cami").read_text().splitlines()
    )
    assert (header, columns) == (
        "@SampleID:mock.1",
        "@@TAXID\tRANK\tTAXPATH\tTAXPATHSN\tPERCENTAGE",
    )
    cells = [line.split("\t") for line in (domain, beta, gamma, two, three)]
    assert [float(row[4]) for row in cells] == pytest.approx([100, 75, 25, 75, 25], abs=2)
    taxid, rank, taxids, names, _ = cells[3]
    assert (rank, names) == ("species", "Bacteria|||||Beta|Beta two")
    assert taxids == f"{cells[0][0]}|||||{cells[1][0]}|{taxid}"


def test_merge_joins_plates_and_single_results_and_replays(plate, cli, suite):
    options = "--panel", "plate-results", "--no-report"
    cli("classify", "water.fa", *options, "--blank", "--sample-id", "NTC", "-o", "late")
    cli("classify", "mock.fa", *options, "-o", "unnamed")
    cli("merge", "plate", "late", "unnamed/", "-o", "all", server=False)
    expected = DECISIONS | {"late/NTC": ("pass", ""), "unnamed": ("pass", "")}
    expected["plate/NTC"] = expected.pop("NTC")
    assert decisions(plate.parent / "all") == expected
    first = table(plate.parent / "all/samples.tsv")[0]
    assert first == table(plate / "samples.tsv")[0] | {"folder": "plate/samples/deep"}
    assert float(first["unknown_share"]) < 0.02
    assert (plate.parent / "all/heatmap.png").exists()
    assert "same\ttaxa.biom" in cli("replay", "all").stdout

    add_panel(suite, "plate-results-less", SPECIES[:2])
    cli("classify", "mock.fa", "--panel", "plate-results-less", "--no-report", "-o", "other")
    assert "--mix-panels" in cli("merge", "plate", "other", exit_code=2).stderr
    assert (
        "different panels" in cli("merge", "plate", "other", "--mix-panels", "--no-report").stderr
    )
    assert "same result" in cli("merge", "late", "late/", "-o", "x", exit_code=2).stderr
    assert "not a result folder" in cli("merge", "mock.fa", "-o", "x", exit_code=2).stderr
    (plate / "samples/deep/abundance.tsv").write_text("taxid\treads\tcall\n")
    assert "has changed" in cli("merge", "plate", "-o", "x", exit_code=2).stderr


def test_a_batch_gives_the_same_files_and_a_job_merges_it(plate, lims, cli):
    body = {
        "sheet": lims.upload(SHEET.encode(), "sheet.csv"),
        "files": [lims.upload(content, name) for name, content in FILES.items()],
        "parameters": {"panel": "plate-results", "cami": True},
        "report": False,
    }
    batch = lims.finished(lims.call("POST", "/batches", json=body))
    archive = zipfile.ZipFile(io.BytesIO(lims.get(f"{lims.path(batch)}/archive").content))
    assert len(set(archive.namelist())) == len(archive.namelist())
    for name in "samples.tsv", "taxa.biom", "samples/007/007.report", "samples/007/profile.cami":
        assert archive.read(name) == (plate / name).read_bytes()
    assert json.loads(lims.output(batch, "samples/007/result.json"))["summary"]["qc"] == "review"

    job = lims.finished(lims.submit("merge", {"results": [batch["id"]]}))
    assert lims.output(job, "taxa.tsv") == (plate / "taxa.tsv").read_bytes()
    assert job["summary"]["decisions"] == {"pass": 3, "review": 1, "fail": 2}
    lims.submit("merge", {"results": [body["sheet"]]}, status=404)
