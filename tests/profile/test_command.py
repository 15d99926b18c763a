import gzip
import json
import subprocess

import numpy as np
import pyBigWig
import pytest
from Bio import SeqIO

from tests.profile.twin import random_dna

UNIT = random_dna(2000, seed=1)
RECORDS = {
    "chr2": random_dna(3000, seed=2) + UNIT + "N" * 500 + random_dna(3010, seed=3),
    "chr10": UNIT + random_dna(4000, seed=4),
    "empty": "",
    "tiny": random_dna(25, seed=5),
}
FASTA = "".join(f">{name} a description\n{bases}\n" for name, bases in RECORDS.items())
CLEAN = FASTA.encode()
DATA_FILES = {"profile.bw", "regions.bed", "chrom.sizes", "records.tsv", "candidates.tsv"}


@pytest.fixture
def profile(cli, tmp_path):
    """Runs the command on `genome.fa`, and gives the result folder."""

    def run(*arguments, content=CLEAN, **options):
        (tmp_path / "genome.fa").write_bytes(content)
        run.done = cli("profile", "genome.fa", "-o", "out", "--force", *arguments, **options)
        return tmp_path / "out"

    return run


def result(folder):
    return json.loads((folder / "result.json").read_text())


def rows(path):
    return [line.split("\t") for line in path.read_text().splitlines()]


def test_other_tools_read_the_same_tracks_from_every_file(profile, program):
    out = profile("--no-report", "--bedgraph", "--masked", "--step", 10)
    assert {file["name"] for file in result(out)["outputs"]} == DATA_FILES | {
        "profile.bedgraph",
        "masked.fa",
    }

    def bedtools(*arguments):
        command = [program("bedtools"), *arguments]
        return subprocess.run(command, cwd=out, check=True, capture_output=True, text=True).stdout

    bigwig = pyBigWig.open(str(out / "profile.bw"))
    assert bigwig.chroms() == {name: int(size) for name, size in rows(out / "chrom.sizes")}
    assert [bin_[:2] for bin_ in bigwig.intervals("tiny")] == [(0, 10), (10, 20), (20, 25)]
    assert np.flatnonzero(np.isnan(bigwig.values("chr2", 0, 8510))).tolist() == [*range(5000, 5500)]

    bins = [(name, *bin_) for name in ("chr10", "chr2", "tiny") for bin_ in bigwig.intervals(name)]
    expected = "".join(f"{name}\t{a}\t{b}\t{bits:.4f}\n" for name, a, b, bits in bins)
    assert (
        bedtools("sort", "-i", "profile.bedgraph")
        == (out / "profile.bedgraph").read_text()
        == expected
    )

    regions = rows(out / "regions.bed")
    assert [row[0] for row in regions] == ["chr2", "chr10"]
    for name, start, end, bits, score in regions:
        mean = bigwig.stats(name, int(start), int(end), exact=True)[0]
        assert (float(bits), int(score)) == pytest.approx((mean, 1000 - 500 * mean), rel=0.01)

    bedtools("maskfasta", "-soft", "-fi", "../genome.fa", "-bed", "regions.bed", "-fo", "theirs.fa")
    ours, theirs = (list(SeqIO.parse(out / name, "fasta")) for name in ("masked.fa", "theirs.fa"))
    assert [record.seq for record in ours if record.seq] == [record.seq for record in theirs]
    assert ours[0].description == "chr2 a description"


def test_any_way_of_saving_or_running_gives_the_same_files(profile):
    clean = result(profile("--no-report"))["outputs"]
    untidy = (
        "\ufeff"
        + FASTA.lower().replace("\n", " \r\n\r\n").replace("nn", "ry").replace("a d", "é").rstrip()
    )
    members = b"".join(gzip.compress(part.encode()) for part in (untidy[:999], untidy[999:]))
    assert result(profile("--no-report", content=members))["outputs"] == clean
    assert result(profile("--no-report", "--threads", 1, server=False))["outputs"] == clean


@pytest.mark.parametrize(
    ("bases", "expected"),
    [("ACGTacgtnnAC", "ACGTacgtnnAC"), ("acgtacgtNNac", "ACGTACGTNNAC")],
    ids=["a mask", "all in lower case"],
)
def test_an_earlier_mask_is_kept(profile, bases, expected):
    out = profile("--no-report", "--masked", content=f">a\n{bases}\n".encode())
    assert (out / "masked.fa").read_text() == f">a\n{expected}\n"


def test_a_processor_without_wide_vectors_gives_the_same_files(profile, monkeypatch):
    native = result(profile("--no-report", "--preset", "sensitive"))["outputs"]
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    generic = profile("--no-report", "--preset", "sensitive", server=False)
    assert result(generic)["outputs"] == native


@pytest.mark.parametrize("content", [b"", b">gap\nNNNN\n>nothing\n"])
def test_an_input_without_bases_still_gets_every_file(profile, content):
    found = result(profile(content=content))
    assert DATA_FILES | {"report.html"} <= {file["name"] for file in found["outputs"]}
    assert (found["summary"]["regions"], found["summary"]["mean_bits"]) == (0, None)


def test_own_models_are_echoed_in_full(profile):
    out = profile(
        "--no-report", "--model", "3", "--model", "15, inverted-repeats=no,tolerant-alpha=0.2"
    )
    parameters = result(out)["parameters"]
    assert parameters["models"] == [
        {"order": 3, "alpha": 1, "inverted_repeats": True, "tolerant_alpha": None},
        {"order": 15, "alpha": 0.05, "inverted_repeats": False, "tolerant_alpha": 0.2},
    ]
    assert (parameters["preset"], parameters["threshold"]) == (None, pytest.approx(1.43, abs=0.01))


def test_the_report_draws_zooms_and_keeps_names_as_text(profile, tmp_path):
    name = r"<b>$\frac$:1"
    (tmp_path / "genes.bed").write_text(f"{name}\t100\t900\t$\\nope$\n")
    (tmp_path / "reference.fa").write_text(f">reference\n{UNIT}\n")
    arguments = "--annotation", "genes.bed", "--given", "reference.fa", "--zoom", f"{name}:1-9,999"
    out = profile(*arguments, content=f">{name}\n{RECORDS['chr10']}\n".encode())
    page = (out / "report.html").read_text()
    assert page.count("data:image/png") == 2
    assert "&lt;b&gt;$" in page
    assert name not in page
    assert result(out)["warnings"] == []


def test_a_draft_gets_a_small_page_and_a_warning_for_foreign_annotation(profile, tmp_path):
    (tmp_path / "genes.bed").write_text("chr1\t0\t10\n")
    draft = "".join(f">contig{n}\n{random_dna(50 + n % 300, n)}\n" for n in range(5000))
    out = profile("--annotation", "genes.bed", content=draft.encode())
    page = (out / "report.html").read_text()
    assert "the 24 longest of 5,000 records" in page
    assert len(page) < 1e6
    assert "such as 'chr1'" in result(out)["warnings"][0]


@pytest.mark.parametrize(
    ("arguments", "content", "message"),
    [
        ([], b">a\nACGT\n>a\nACGT\n", "two records are named 'a'"),
        ([], b">p\nMKVLEEFPQ\n", "protein"),
        ([], gzip.compress(CLEAN)[:-500], "genome.fa: cut short"),
        (["--given", "absent.fa"], b">a\nACGT\n", "absent.fa"),
        (["--zoom", "b:1-2"], b">a\nACGT\n", "no record is named 'b'"),
        (["--zoom", "a:5-9"], b">a\nACGT\n", "past the record's 4 bases"),
        (["--zoom", "a:9-5"], b">a\nACGT\n", "zoom: must be NAME:FIRST-LAST"),
        (["--model", "16,beta=1"], b">a\nACGT\n", "models[0].beta"),
        (["--model", "2", "--preset", "fast"], b">a\nACGT\n", "either a preset or"),
    ],
    ids=range(9),
)
def test_bad_input_is_one_line_and_leaves_no_folder(profile, arguments, content, message):
    assert not profile(*arguments, content=content, exit_code=2).exists()
    assert message in profile.done.stderr
