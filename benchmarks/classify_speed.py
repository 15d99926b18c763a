"""How fast is classification?

Two million reads of 150 bases are classified against 31 genomes, from FASTQ to result files. The
last column is seqbits's figure divided by Kraken2's, so lower is better.
"""

import os
from contextlib import contextmanager, suppress

import numpy as np
from xopen import xopen

from benchmarks import kraken2
from benchmarks.measuring import row, run_seqbits, table, warm_gateway
from seqbits.formats.sequences.reading import read_chunks
from seqbits.sequences.chunks import Records
from tests.classify import real

READS = 2_000_000


def write_fastq(path, reads, count, mate=1):
    """These reads again and again in random order, with an Illumina machine's headers and bins."""
    random = np.random.default_rng(mate)
    bins = random.choice(np.frombuffer(b"F:,", np.uint8), 2000, p=[0.95, 0.04, 0.01]).tobytes()
    with xopen(path, "wb") as stream:
        for number, choice in enumerate(random.integers(len(reads), size=count).tolist()):
            read, start = reads[choice], number % 1000
            header = b"@A00123:45:HXXXXDSXX:1:1101:%d %d:N:0:ACGTACGT" % (number, mate)
            stream.write(b"%s\n%s\n+\n%s\n" % (header, read, bins[start : start + len(read)]))
    return path


def mixed_reads():
    return Records.join(read_chunks(real.reads_file("simulated_short"))).sequences()


def classify(gateway, reads, panel, *options):
    return run_seqbits(
        gateway, "classify", reads, "--panel", panel, "-o", "out", "--force", *options
    )


def index_bytes(gateway, client, panel):
    digest = client.classify({}, panel).panel.digest
    return sum(path.stat().st_size for path in gateway.home.glob(f"indexes/{digest}*/*"))


@contextmanager
def on_cores(gateway, count):
    """Confine the servers, this process and so the commands that it starts."""

    def confine(cores):
        for thread in [0, *(t.id for process in gateway.processes() for t in process.threads())]:
            with suppress(ProcessLookupError):
                os.sched_setaffinity(thread, cores)

    everywhere = os.sched_getaffinity(0)
    confine(sorted(everywhere)[:count])
    yield
    confine(everywhere)


def ratio_row(what, ours, theirs, unit, most):
    figures = f"{ours:.1f} {unit}", f"{theirs:.1f} {unit}", f"{ours / theirs:.2f}"
    row(what, *figures, target=f"≤ {most:.2f} times", met=ours <= most * theirs)


def main():
    with warm_gateway("classify") as gateway, gateway.client() as client:
        client.add_to_panel("lab", real.references())
        rebuild = kraken2.build(database := gateway.home / "kraken2", real.references())
        reads = write_fastq(gateway.home / "reads.fq", mixed_reads(), READS)
        tenth = write_fastq(gateway.home / "tenth.fq", mixed_reads(), READS // 10)
        sizes = index_bytes(gateway, client, "lab"), (database / "hash.k2d").stat().st_size
        table("", "seqbits", "Kraken2", "Ratio")
        ratio_row("Size of the index", *(size / 1e6 for size in sizes), "MB", 2)

        few = classify(gateway, tenth, "lab", "--no-report")
        with on_cores(gateway, 1):
            theirs = kraken2.classify(database, reads)
            one = classify(gateway, reads, "lab", "--no-report", "--threads", 1)
        with on_cores(gateway, 2):
            two = classify(gateway, reads, "lab", "--no-report", "--threads", 2)
            reported = classify(gateway, reads, "lab", "--threads", 2)
        ratio_row("CPU on one core", one.cpu, theirs.cpu, "s", 0.5)
        ratio_row("CPU on two cores, with the report", reported.cpu, theirs.cpu, "s", 0.5)
        gain = one.wall / two.wall
        row(
            "Elapsed on two cores",
            f"{two.wall:.1f} s, {gain:.2f} times as fast as on one",
            target="≥ 1.6 times",
            met=gain >= 1.6,
        )
        for side in ("client", "server"):
            small, large = (getattr(cost, f"{side}_memory") / 1e6 for cost in (few, two))
            figure = f"{large:.0f} MB ({small:.0f} MB for a tenth of the reads)"
            row(f"Memory of the {side}", figure, target="≤ 1.25 times", met=large <= 1.25 * small)

        trimmed = [read[: len(read) - place % 40] for place, read in enumerate(mixed_reads())]
        first, second = (
            write_fastq(gateway.home / f"R{mate}.fq.gz", trimmed, READS // 2, mate)
            for mate in (1, 2)
        )
        pairs = classify(gateway, first, "lab", "--mates", second, "--no-report")
        their_pairs = kraken2.classify(database, first, second)
        ratio_row("CPU for a million trimmed, gzipped pairs", pairs.cpu, their_pairs.cpu, "s", 0.5)

        isolate = next(source for source in real.sources().values() if source.grade == "strain")
        added = run_seqbits(
            gateway, "panel", "add", "lab", isolate.genome, "--taxid", isolate.species
        )
        first_use = classify(gateway, write_fastq(tenth, mixed_reads(), 1000), "lab", "--no-report")
        ratio_row(
            "Adding a genome and classifying with it",
            added.wall + first_use.wall,
            rebuild.wall,
            "s",
            1 / 3,
        )


if __name__ == "__main__" and kraken2.available():
    main()
