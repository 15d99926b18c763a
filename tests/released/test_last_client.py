"""The last release's client works with today's servers, so servers can be upgraded first."""

import json
import shlex
import subprocess

import numpy as np
import pytest

from seqbits.formats.motifs import format_motifs
from tests.classify.synthetic import BETA, GAMMA, fasta, mutated, named, random_bases, reads_from
from tests.motif.discovery.simulation import motif_of, planted, random_set
from tests.servers import environment

SITE = "GATTCGCACTGA"


@pytest.fixture(scope="module")
def old_client(suite, program, tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("last-client"), np.random.default_rng(0)
    peaks = planted(rng, random_set(rng, 200, 100), SITE, 0.7, 0.1)
    markers = {f"m{n} d__Bacteria;g__Genus{n}": random_bases(1400, n) for n in range(6)}
    files = {
        "beta.fa": fasta({"beta": BETA}),
        "gamma.fa": fasta({"gamma": GAMMA}),
        "strain.fa": fasta({"strain": mutated(GAMMA, 0.02, seed=1)}),
        "twice.fa": fasta({"twice": GAMMA + GAMMA[:5000]}),
        "reads.fa": fasta(named(reads_from(BETA, 500))),
        "locus.fa": fasta(named(reads_from(BETA[:5000], 500))),
        "markers.fa": fasta(markers),
        "amplicons.fa": fasta(named(bases[:400] for bases in markers.values())),
        "sheet.csv": "sample_id,reads,expected\nright,reads.fa,Betus\nwrong,reads.fa,Gammus\n",
        "peaks.fa": fasta(named(peaks)),
        "sites.fa": fasta(named([SITE] * 5)),
        "one.fa": fasta({"one": GAMMA[:100] + SITE + GAMMA[100:200]}),
        "calls.vcf": "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\none\t105\t.\tC\tA\n",
        "library.meme": format_motifs([motif_of(SITE), motif_of("CCCCAAAATTGG")], "meme"),
    }
    for name, content in files.items():
        (folder / name).write_text(content)
    command, env = program("seqbits-last-release"), environment(suite.home, server=suite.address)

    def run(arguments):
        words = [command, *shlex.split(arguments)]
        done = subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run.folder = folder
    return run


@pytest.mark.parametrize(
    ("command", "file", "content"),
    [
        ("profile twice.fa --no-report", "regions.bed", "twice\t"),
        ("repeats twice.fa --no-report", "repeats.tsv", "twice\t0\t500"),
        ("compare strain.fa gamma.fa --no-report", "shared.paf", "39197\t40000"),
        ("kmers sites.fa -k 12 --each-record --no-report", "kmers.tsv", SITE),
        ("motif build sites.fa", "motifs.meme", "nsites= 5"),
        ("motif scan library.meme one.fa --pvalue 1e-6", "hits.bed", "one\t100\t112\t"),
        ("motif compare library.meme library.meme --no-report", "matches.tsv", SITE),
        ("motif peaks peaks.fa --library library.meme", "enrichment.tsv", SITE),
        (
            "motif variants calls.vcf --genome one.fa --library library.meme --pvalue 1e-6",
            "effects.tsv",
            "loss",
        ),
    ],
    ids=["profile", "repeats", "compare", "kmers", "build", "scan", "match", "peaks", "variants"],
)
def test_an_analysis_gives_its_answer(old_client, tmp_path, command, file, content):
    old_client(f"{command} -o {tmp_path}/out")
    assert content in (tmp_path / "out" / file).read_text()


def test_panels_are_kept_and_samples_judged(old_client):
    old_client("panel add last beta.fa --lineage 'd__Bacteria;g__Betus;s__Betus solus'")
    old_client("panel add last gamma.fa --lineage 'd__Archaea;g__Gammus;s__Gammus solus'")
    old_client("panel export last -o last.panel")
    old_client("panel import last.panel --name last-copy")
    assert "Gammus solus" in old_client("panel show last-copy")
    old_client("panel validate last --no-report -o validated")
    old_client("batch sheet.csv --panel last --no-report -o plate")
    plate = json.loads((old_client.folder / "plate/result.json").read_text())
    assert plate["summary"]["decisions"] == {"pass": 1, "review": 0, "fail": 1}
    old_client("classify locus.fa --panel last --no-report -o locus")
    [row] = json.loads((old_client.folder / "locus/result.json").read_text())["summary"]["species"]
    assert (row["call"], row["doubt"]) == ("undetermined", "uneven")


def test_amplicons_get_their_lineages(old_client):
    old_client("panel add last-markers markers.fa --model composition")
    old_client("classify amplicons.fa --panel last-markers --no-report -o amplicons")
    assert "Genus5" in (old_client.folder / "amplicons/lineages.tsv").read_text()
