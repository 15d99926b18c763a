"""Does BAM cost more than FASTQ?

A million trimmed pairs are classified against 31 genomes, on one thread. The aligned file has each
pair at a random place and strand, with 1% of the mates far apart, and is sorted by position.
"""

import subprocess

import numpy as np

from benchmarks.classify_speed import classify, mixed_reads, write_fastq
from benchmarks.measuring import measure, medians, peer, row, table, warm_gateway
from tests.classify import real

PAIRS = 1_000_000
GENOME_LENGTH = 10_000_000
COMPLEMENTS = bytes.maketrans(b"ACGT", b"TGCA")


def write_aligned(unaligned, path):
    random = np.random.default_rng(0)
    firsts = random.integers(1, GENOME_LENGTH // 2, PAIRS)
    gaps = np.where(
        random.random(PAIRS) < 0.01, random.integers(GENOME_LENGTH // 3, size=PAIRS), 300
    )
    places = np.column_stack([firsts, firsts + gaps]).ravel().tolist()
    with (
        subprocess.Popen(["samtools", "view", unaligned], stdout=subprocess.PIPE) as view,
        subprocess.Popen(["samtools", "sort", "-o", path], stdin=subprocess.PIPE) as sort,
    ):
        sort.stdin.write(b"@SQ\tSN:c\tLN:%d\n" % GENOME_LENGTH)
        for number, (line, place) in enumerate(zip(view.stdout, places, strict=True)):
            name, *_, bases, qualities = line.split()[:11]
            flag = (0x41, 0x91, 0x51, 0x81)[number % 4]
            if flag & 0x10:
                bases, qualities = bases.translate(COMPLEMENTS)[::-1], qualities[::-1]
            fields = name, flag, place, len(bases), bases, qualities
            sort.stdin.write(b"%s\t%d\tc\t%d\t60\t%dM\t*\t0\t0\t%s\t%s\n" % fields)


def main():
    with warm_gateway("classify") as gateway, gateway.client() as client:
        client.add_to_panel("lab", real.references())
        client.describe_panel("lab")
        home = gateway.home
        trimmed = [read[: len(read) - place % 40] for place, read in enumerate(mixed_reads())]
        first, second = (write_fastq(home / f"R{m}.fq.gz", trimmed, PAIRS, m) for m in (1, 2))
        measure(["samtools", "import", "-1", first, "-2", second, "-o", home / "unaligned.bam"])
        write_aligned(home / "unaligned.bam", home / "aligned.bam")

        def run(reads, *options):
            arguments = reads, "lab", "--no-report", "--threads", 1, *options
            [cost] = medians(lambda: classify(gateway, *arguments))
            return cost, sorted((home / "out/reads.tsv").read_bytes().splitlines())

        table("Input", "CPU", "Times gzipped FASTQ", "Client's memory", "Same calls")
        fastq, expected = run(first, "--mates", second)
        row("Gzipped FASTQ", f"{fastq.cpu:.1f} s", "1", f"{fastq.client_memory / 1e6:.0f} MB")
        for kind in "unaligned", "aligned":
            cost, calls = run(home / f"{kind}.bam")
            row(
                *(f"{kind.title()} BAM", f"{cost.cpu:.1f} s", f"{cost.cpu / fastq.cpu:.2f}"),
                *(f"{cost.client_memory / 1e6:.0f} MB", "yes" if calls == expected else "no"),
                target="≤ 1.5 times, and the same calls",
                met=cost.cpu <= 1.5 * fastq.cpu and calls == expected,
            )


if __name__ == "__main__" and peer("samtools"):
    main()
