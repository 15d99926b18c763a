"""How well, and how fast, is a host removed?

The panel has 31 genomes and 6 Mb of human DNA. Reads of 150 bases are simulated with ART, and of
about 5 kb at 88% accuracy with PBSIM, from that DNA and from microbes that are not in the panel.
The timed runs remove the host from a million of the short reads, a fifth of them the host's.
seqbits also checks its inputs' digests and compresses its output, which KrakenTools does not.
"""

import gzip
import shutil
from collections import Counter

from benchmarks import simulators
from benchmarks.classify_speed import classify, write_fastq
from benchmarks.measuring import DATA, measure, medians, peer, row, run_seqbits, table, warm_gateway
from seqbits.formats.sequences.reading import read_chunks
from seqbits.panels import NewReference
from seqbits.taxa import Ancestor
from tests.classify import real

HOST = DATA / "motif/human_6Mb.fa.gz"
HOST_LINEAGE = (
    Ancestor("domain", "Eukaryota", 2759),
    Ancestor("phylum", "Chordata", 7711),
    Ancestor("genus", "Homo", 9605),
    Ancestor("species", "Homo sapiens", 9606),
)
READS = 1_000_000
KINDS = {
    "150 bases": lambda genome, name, share: simulators.illumina(
        genome, name, length=150, reads=int(200_000 * share)
    ),
    "5 kb": lambda genome, name, share: simulators.pacbio(
        genome, name, length=5000, reads=int(10_000 * share)
    ),
}


def extract(gateway):
    options = ["--taxon", "Homo sapiens", "--exclude", "-o", "clean", "--force"]
    return run_seqbits(gateway, "extract", "out", *options)


def origins(path):
    return Counter(name.split("|")[0] for chunk in read_chunks(path) for name in chunk.names)


def accuracy(gateway):
    microbes = [s.genome for s in real.sources().values() if s.grade in real.SIMULATED]
    table("Reads", "Host's removed", "Microbes' kept")
    for kind, simulate in KINDS.items():
        text = simulate(HOST, "host", 0.2)
        text += "".join(simulate(genome, "microbe", 0.8 / len(microbes)) for genome in microbes)
        (reads := gateway.home / f"{kind}.fq").write_text(text)
        classify(gateway, reads, "lab", "--no-report")
        extract(gateway)
        given, kept = origins(reads), origins(gateway.home / "clean/reads.fq.gz")
        host, others = 1 - kept["host"] / given["host"], kept["microbe"] / given["microbe"]
        row(
            *(kind, f"{host:.2%} of {given['host']:,}", f"{others:.3%} of {given['microbe']:,}"),
            target="≥ 99.5% and ≥ 99.99%",
            met=host >= 0.995 and others >= 0.9999,
        )


def speed(gateway):
    home = gateway.home
    pool = (home / "150 bases.fq").read_bytes().splitlines()[1::4]

    def classified(count):
        reads = write_fastq(home / "timed.fq.gz", pool, count)
        classify(gateway, reads, "lab", "--no-report", "--kraken-output")
        return reads

    classified(READS // 5)
    few, reads = extract(gateway), classified(READS)
    contestants = [lambda: extract(gateway)]
    if script := peer("extract_kraken_reads.py", "KrakenTools"):
        files = ["-k", "out/kraken.out", "-r", "out/kraken.report", "-s", reads, "-o", "theirs.fq"]
        options = ["-t", 9606, "--include-children", "--exclude", "--fastq-output"]
        contestants.append(lambda: measure([script, *files, *options], cwd=home))
    ours, *peers = medians(*contestants)
    table("", "CPU", "Memory")
    memory = f"{ours.client_memory / 1e6:.0f} MB ({few.client_memory / 1e6:.0f} MB for a fifth)"
    flat = ours.client_memory <= 1.25 * few.client_memory
    row("seqbits extract", f"{ours.cpu:.1f} s", memory, target="flat memory", met=flat)
    if not peers:
        return
    [theirs] = peers
    with gzip.open(home / "clean/reads.fq.gz") as written:
        assert written.read() == (home / "theirs.fq").read_bytes()
    row(
        "extract_kraken_reads.py, which writes the same reads",
        f"{theirs.cpu:.1f} s, {theirs.cpu / ours.cpu:.1f} times as much",
        f"{theirs.client_memory / 1e6:.0f} MB",
        target="≥ 5 times",
        met=theirs.cpu >= 5 * ours.cpu,
    )


def main():
    with warm_gateway("classify") as gateway, gateway.client() as client:
        client.add_to_panel("lab", [*real.references(), NewReference("human", HOST, HOST_LINEAGE)])
        accuracy(gateway)
        speed(gateway)


if __name__ == "__main__" and shutil.which("art_illumina") and shutil.which("pbsim"):
    main()
