import gzip
import json
import re
import subprocess
from collections import Counter

import pytest

from seqbits.analyses.classify.extract import EXTRACT, _called_above, files_of_result
from seqbits.analyses.classify.sample import CLASSIFY
from seqbits.analyses.runner import run_analysis
from seqbits.errors import InvalidInput, NotFound
from seqbits.formats.sequences import lines
from seqbits.replay import replay
from seqbits.taxa import Taxon
from tests.classify.synthetic import ALPHA, BETA, random_bases, reads_from
from tests.lims import Lims
from tests.pages import run_page

SOURCES = {"a": ALPHA, "b": BETA, "x": random_bases(9000, seed=77)}
READS = [
    (f"{source}{number}", reads_from(genome, 30)[number][: 150 - number])
    for number in range(30)
    for source, genome in SOURCES.items()
]


def fastq(sources="abx", mate=1):
    return "".join(
        f"@{name}/{mate} a\tnote\n{read.lower() if mate == 2 else read}\n+\n{read[::-1]}\n"
        for name, read in READS
        if name[0] in sources
    ).encode()


def fasta(sources="abx"):
    return "".join(f">{name} é\n{read}\n" for name, read in READS if name[0] in sources).encode()


@pytest.fixture
def classified(client, world, tmp_path):
    def classified(**contents):
        for role, content in contents.items():
            (tmp_path / role).write_bytes(content)
        inputs = {role: [tmp_path / role] for role in contents}
        options = CLASSIFY.options(panel=world)
        run_analysis(CLASSIFY, client, inputs, options, tmp_path / "result", report=False)
        return tmp_path / "result"

    return classified


@pytest.fixture
def extract(client, tmp_path):
    def extract(result, *taxa, exclude=False):
        options, folder = EXTRACT.options(taxon=taxa, exclude=exclude), tmp_path / "out"
        run_analysis(EXTRACT, client, files_of_result(result), options, folder, force=True)
        return {path.name: gzip.decompress(path.read_bytes()) for path in folder.glob("*.gz")}

    return extract


def test_a_clade_and_the_rest_keep_names_and_qualities(classified, extract, monkeypatch):
    result = classified(reads=fastq(), mates=gzip.compress(fastq(mate=2)))
    monkeypatch.setattr(lines, "BLOCK_BYTES", 1500)
    for sources, taxa, exclude in [
        ("b", ["betus"], False),
        ("ax", ["Betus"], True),
        ("ab", ["1"], False),
        ("ax", ["unclassified", "Alphus"], False),
        ("", ["Gammus"], False),
        ("abx", ["Gammus"], True),
    ]:
        assert extract(result, *taxa, exclude=exclude) == {
            "reads.fq.gz": fastq(sources),
            "mates.fq.gz": fastq(sources, mate=2),
        }


def test_fasta_gives_fasta_and_the_result_replays(client, classified, extract, tmp_path):
    assert extract(classified(reads=fasta()), "Alphus") == {"reads.fa.gz": fasta("a")}
    assert replay(client, tmp_path / "out")[0] == {"reads.fa.gz": "same"}


def test_a_bam_of_pairs_gives_the_calls_and_the_reads_of_fastq(
    classified, extract, program, tmp_path
):
    result = classified(reads=fastq(), mates=fastq(mate=2))
    calls = (result / "reads.tsv").read_bytes()
    result.rename(tmp_path / "of-fastq")
    command = [program("samtools"), "import", "-1", "reads", "-2", "mates", "-O", "bam"]
    result = classified(reads=subprocess.check_output(command, cwd=tmp_path))
    assert (result / "reads.tsv").read_bytes() == calls
    written = extract(result, "Betus")
    assert (
        written["mates.fq.gz"] == written["reads.fq.gz"] == fastq("b").replace(b"/1 a\tnote", b"")
    )


def test_reads_called_just_above_an_excluded_host_are_warned_of():
    parents = {1: 0, 2: 1, 3: 2, 4: 3, 5: 4, 6: 2}
    taxa = {taxid: Taxon(taxid, parent, "", f"t{taxid}") for taxid, parent in parents.items()}
    [warning] = _called_above([taxa[5]], taxa, Counter({1: 100, 2: 10, 3: 1, 4: 2, 6: 1000}))
    assert re.fullmatch(r"3 of those written .* above t5, .* --taxon 3 \(t3\)\.", warning)
    assert not list(_called_above([taxa[6]], taxa, Counter({2: 10})))


def test_a_misspelt_host_is_refused(classified, extract):
    with pytest.raises(NotFound, match="has no taxon 'Betuss'"):
        extract(classified(reads=fasta()), "Betuss", exclude=True)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("reads", b"AC", b"CA"),
        ("reads", b">a1 ", b">more\nA\n>a1 "),
        ("result/reads.tsv", b"\t0\t", b"\t1\t"),
        ("result/kraken.report", b"Betus", b"Batus"),
    ],
)
def test_a_file_that_has_changed_is_refused(classified, extract, tmp_path, name, old, new):
    result = classified(reads=fasta())
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes().replace(old, new, 1))
    with pytest.raises(InvalidInput, match=f"{name}: .*has changed"):
        extract(result, "Alphus")
    assert not (tmp_path / "out").exists()


def test_the_command_takes_reads_that_have_moved(classified, cli, tmp_path):
    classified(reads=fasta())
    (tmp_path / "reads").rename(tmp_path / "moved")
    command = ["extract", "result", "--taxon", "Betus", "--exclude", "-o", "out"]
    assert "give --reads" in cli(*command, exit_code=2).stderr
    assert "Wrote 60 of 90 reads" in cli(*command, "--reads", "moved").stdout


def test_it_is_a_job_too(suite, world):
    with Lims(suite) as lims:
        reads = {"reads": [lims.upload(fastq(), "reads.fq")]}
        classified = lims.finished(lims.submit("classify", reads, parameters={"panel": world}))
        inputs = reads | {"result": [classified["id"]]}
        job = lims.finished(lims.submit("extract", inputs, parameters={"taxon": ["Betus"]}))
        assert gzip.decompress(lims.output(job, "reads.fq.gz")) == fastq("b")


def test_the_recipe_for_host_free_reads_runs_as_written(suite, tmp_path):
    host, microbe = (random_bases(30_000, seed=seed) for seed in (71, 72))
    (tmp_path / "human.fa").write_text(f">chr1\n{host}\n")
    (tmp_path / "ecoli.fa").write_text(f">chromosome\n{microbe}\n")
    kept = {}
    for barcode, genomes in ("barcode01", [host, microbe]), ("barcode02", [microbe]):
        (folder := tmp_path / "fastq_pass" / barcode).mkdir(parents=True)
        for part, genome in enumerate(genomes):
            reads = enumerate(reads_from(genome, 20, 2000))
            text = "".join(f"@{part}-{n} ch=1\n{read}\n+\n{'5?' * 1000}\n" for n, read in reads)
            (folder / f"run_{part}.fastq.gz").write_bytes(gzip.compress(text.encode()))
            kept[barcode] = text.encode()
    run_page("recipes/host-free-reads", suite, tmp_path)
    for barcode, text in kept.items():
        assert gzip.decompress((tmp_path / f"clean/{barcode}/reads.fq.gz").read_bytes()) == text
    summary = json.loads((tmp_path / "clean/barcode01/result.json").read_text())["summary"]
    assert (summary["reads"], summary["written"]) == (40, 20)
    with suite.client() as client:
        assert set(replay(client, tmp_path / "run")[0].values()) == {"same"}
