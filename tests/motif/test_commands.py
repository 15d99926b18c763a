"""The commands as users run them, with other tools reading the results."""

import subprocess

import numpy as np
import pytest
from Bio import motifs as biopython

from seqbits.formats.motifs import format_motifs, read_motifs
from seqbits.motifs import Motif
from tests.motif import twins
from tests.motif.outputs import result_in, table

SITE = twins.word_motif("TTGACAGCTA", "site")


@pytest.fixture
def inputs(tmp_path):
    """site.meme, and genome.fa with the site at 1000 and, reversed, at 3010 of chr2."""
    rng = np.random.default_rng(0)
    first, second, third = (twins.random_bases(rng, length) for length in (1000, 2000, 500))
    planted = first + "TTGACAGCTA" + second + "TAGCTGTCAA" + third
    (tmp_path / "genome.fa").write_text(
        f">chr1\n{twins.random_bases(rng, 800)}\n>chr2 b\n{planted}\n"
    )
    (tmp_path / "site.meme").write_text(format_motifs([SITE], "meme"))
    return "site.meme", "genome.fa"


def test_build_writes_a_matrix_that_biopython_reads_and_a_logo(cli, tmp_path):
    done = cli(
        "motif", "build", "-", "--id", "AP-1", "-o", "out", stdin="TGACTCA\nTGAGTCA\nTGA-TCA\n"
    )
    assert "AP-1: TGASTCA, 12.7 bits in 7 columns, from 3 sites." in done.stdout
    with (tmp_path / "out/motifs.meme").open() as stream:
        assert biopython.read(stream, "minimal").degenerate_consensus == "TGASTCA"
    middle = table(tmp_path / "out/pssm.tsv")[3]
    assert (middle["gaps"], middle["count_C"], middle["information"]) == ("1", "1", "0.6667")
    assert {path.name for path in (tmp_path / "out/logos").iterdir()} == {"AP-1.svg", "AP-1.png"}


def test_logos_of_any_id_stay_in_their_folder_and_apart(cli, tmp_path):
    ids = ["../x", "a/b", "A_B", "<b>$1$", "."]
    (tmp_path / "m").write_text(format_motifs([Motif(i, SITE.counts) for i in ids], "jaspar"))
    cli("motif", "logo", "m", "--no-png", "-o", "out")
    files = ["_._x.svg", "a_b.svg", "A_B~3.svg", "_b__1_.svg", "_.svg"]
    assert [row["file"] for row in table(tmp_path / "out/logos.tsv")] == [
        f"logos/{f}" for f in files
    ]
    assert {path.name for path in (tmp_path / "out/logos").iterdir()} == set(files)
    assert "<b>" not in (tmp_path / "out/report.html").read_text()


def test_convert_is_a_filter(cli):
    done = cli(
        "motif", "convert", "-", "--to", "jaspar", stdin=format_motifs([SITE], "meme"), server=False
    )
    assert done.stdout == format_motifs([SITE], "jaspar")


def test_convert_writes_a_file_but_replaces_none(cli, tmp_path):
    (tmp_path / "site.meme").write_text(format_motifs([SITE], "meme"))
    command = "motif", "convert", "site.meme", "-o", "converted", "--to"
    assert cli(*command, "jaspar", server=False).stdout == ""
    assert "converted" in cli(*command, "homer", server=False, exit_code=2).stderr
    assert (tmp_path / "converted").read_text() == format_motifs([SITE], "jaspar")


def test_other_tools_agree_with_a_scans_files(cli, inputs, program, tmp_path):
    cli("motif", "scan", *inputs, "--pvalue", "0.005", "--gff3", "--rank", "-o", "out")
    hits = table(tmp_path / "out/hits.tsv")
    assert {hit["strand"] for hit in hits} == {"+", "-"}
    for name in ("hits.bed", "hits.gff3"):
        command = [
            program("bedtools"),
            "getfasta",
            "-s",
            "-tab",
            "-fi",
            "genome.fa",
            "-bed",
            f"out/{name}",
        ]
        fetched = subprocess.check_output(command, cwd=tmp_path, text=True).split()
        assert fetched[1::2] == [hit["matched_sequence"] for hit in hits]
    subprocess.run(
        [program("gt"), "gff3validator", "-typecheck", "so", "out/hits.gff3"],
        cwd=tmp_path,
        check=True,
    )
    significant = [(hit["start"], hit["stop"]) for hit in hits if float(hit["q-value"]) < 0.05]
    assert significant == [("1001", "1010"), ("3011", "3020")]
    ranked = table(tmp_path / "out/sequences.tsv")
    assert [row["sequence_name"] for row in ranked] == ["chr2", "chr1"]
    assert sum(int(row["hits"]) for row in ranked) == len(hits)


def test_hits_in_peaks_from_bedtools_are_placed_in_the_genome(cli, inputs, program, tmp_path):
    (tmp_path / "peaks.bed").write_text("chr2\t950\t1100\ta\t0\t-\nchr2\t3000\t3050\tb\t0\t+\n")
    command = [
        program("bedtools"),
        "getfasta",
        "-s",
        "-name",
        "-fi",
        "genome.fa",
        "-bed",
        "peaks.bed",
    ]
    peaks = subprocess.check_output(command, cwd=tmp_path, text=True)
    cli(
        "motif",
        "scan",
        "site.meme",
        "-",
        "--genome-coordinates",
        "--pvalue",
        "1e-5",
        "-o",
        "out",
        stdin=peaks,
    )
    rows = [line.split("\t") for line in (tmp_path / "out/hits.bed").read_text().splitlines()]
    assert [(*row[:3], row[5]) for row in rows] == [
        ("chr2", "1000", "1010", "+"),
        ("chr2", "3010", "3020", "-"),
    ]


def test_a_scan_is_the_same_without_a_server_and_records_its_background(cli, inputs, tmp_path):
    (tmp_path / "background").write_text("A 0.4\nC 0.1\nG 0.2\nT 0.3\n")
    for name, server in (("served", True), ("alone", False)):
        cli(
            "motif",
            "scan",
            *inputs,
            "--background",
            "background",
            "--no-report",
            "-o",
            name,
            server=server,
        )
    served, alone = result_in(tmp_path / "served"), result_in(tmp_path / "alone")
    assert served["outputs"] == alone["outputs"]
    assert served["parameters"]["background"] == "file"
    assert list(served["summary"]["background"].values()) == pytest.approx([0.35, 0.15, 0.15, 0.35])


def test_names_with_quotes_and_formulas_read_back_alike_from_every_table(cli, tmp_path):
    motif = Motif('"site', SITE.counts, '=5" end')
    (tmp_path / "m").write_text(format_motifs([motif], "jaspar"))
    records = '>"a\nTTGACAGCTA\n>b"\nTTGACAGCTA\n'
    cli("motif", "scan", "m", "-", "--rank", "-o", "out", stdin=records)
    hits, motifs, ranks = (
        table(tmp_path / f"out/{name}.tsv") for name in ("hits", "motifs", "sequences")
    )
    for rows in (hits, ranks):
        assert [row["sequence_name"] for row in rows] == ['"a', 'b"']
    for rows in (hits, motifs):
        assert (rows[0]["motif_id"], rows[0]["motif_alt_id"]) == ('"site', "'=5\" end")


def test_no_sequence_is_called_best_where_no_motif_fits(cli, inputs):
    done = cli("motif", "scan", "site.meme", "-", "--rank", "-o", "out", stdin=">a\nACGTNNNNNNNN\n")
    assert "0 hits" in done.stdout + done.stderr
    assert "best sequence" not in done.stdout + done.stderr


def test_an_empty_input_gives_every_file_and_a_short_motif_is_named(cli, tmp_path):
    (tmp_path / "m").write_text(format_motifs([SITE, twins.word_motif("GATA")], "transfac"))
    done = cli("motif", "scan", "m", "-", "--rank", "--gff3", "-o", "out")
    assert "1 motif cannot reach p ≤ 0.0001" in done.stderr
    assert result_in(tmp_path / "out")["summary"]["motifs_too_short"] == ["GATA"]
    names = {output["name"] for output in result_in(tmp_path / "out")["outputs"]}
    assert {"hits.tsv", "hits.bed", "hits.gff3", "sequences.tsv", "report.html"} <= names


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["genome.fa", "site.meme"], "", "genome.fa: line 1"),
        (["site.meme", "-"], "chr1\t0\t50\n", "these are regions; give --genome"),
        (["site.meme", "genome.fa", "--pvalue", "2"], "", "pvalue"),
        (["site.meme", "genome.fa", "--background", "unifrom"], "", "unifrom"),
    ],
)
def test_a_bad_scan_says_why_and_leaves_no_folder(cli, inputs, tmp_path, arguments, stdin, cause):
    assert cause in cli("motif", "scan", *arguments, "-o", "out", stdin=stdin, exit_code=2).stderr
    assert not (tmp_path / "out").exists()


def test_fur_has_sites_in_e_coli_and_none_in_s_pombe(client, data):
    fur = data / "motif/Fur_regulondb2025.meme"
    coli = client.scan_motifs(fur, data / "motif/ecoli536.fa.gz")
    pombe = client.scan_motifs(fur, sorted(data.glob("profile/pombe_I*.fa.gz")))
    assert (coli.hits().qvalues < 0.05).sum() == coli.totals.significant_hits[0] > 100
    assert pombe.totals.hits[0] > 1000
    assert pombe.hits().qvalues.min() >= 0.05


def test_compare_names_stremes_motifs(cli, data, tmp_path):
    queries, library = (
        data / "motif/formats/streme.txt",
        data / "motif/jaspar2024_vertebrates.jaspar",
    )
    cli("motif", "compare", queries, library, "-o", "out")
    best = {row["query_id"]: row for row in reversed(table(tmp_path / "out/matches.tsv"))}
    klf, gata = (best[read_motifs(queries)[index].id] for index in (0, 2))
    assert klf["target_name"].startswith("KLF")
    assert gata["target_name"].upper().startswith("GATA")
    assert max(float(klf["q-value"]), float(gata["q-value"])) < 1e-3
    # The page cuts a longer table short, which would drop the last queries.
    report = (tmp_path / "out/report.html").read_text()
    assert all(f">{query.label}</td>" in report for query in read_motifs(queries))
