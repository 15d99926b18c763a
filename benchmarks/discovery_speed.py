"""How fast are discovery and enrichment?

The figures are CPU seconds. The commands go from file to files, without the report.
"""

import time
from pathlib import Path

import numpy as np

from benchmarks.measuring import DATA, measure, peer, row, run_seqbits, table, warm_gateway
from seqbits.formats.motifs import format_motifs, read_motifs
from seqbits.parameters.discovery import DiscoverParameters
from tests.motif.discovery.simulation import fasta, planted, random_set, read

FOLDER = DATA / "motif"
SITE = "CCGCGAGGTGGCAG"
ONE_MOTIF = DiscoverParameters(motifs=1)
REPEATS = 3


class Bench:
    def __init__(self, gateway, client):
        self.gateway, self.client = gateway, client

    def write(self, name, text):
        path = Path(self.gateway.home, name)
        path.write_text(text)
        return path

    def call(self, path, parameters=None):
        """The least CPU of a call from Python, counting this process and the servers."""

        def cpu():
            servers = sum(sum(server.cpu_times()[:2]) for server in self.gateway.processes())
            return time.process_time() + servers

        def once():
            before = cpu()
            assert self.client.discover_motifs(path, parameters).motifs
            return cpu() - before

        return min(once() for _ in range(REPEATS))

    def command(self, *arguments):
        arguments = ("motif", *arguments, "--no-report", "--force", "-o", "out")
        return min(run_seqbits(self.gateway, *arguments).cpu for _ in range(REPEATS))


def beside_streme(bench, peaks):
    streme = peer("streme", "STREME")
    theirs = streme and measure([streme, "--p", peaks, "--dna", "--nmotifs", 1, "--text"]).cpu
    for how, ours in (
        ("the command", bench.command("discover", peaks, "--motifs", 1)),
        ("from Python", bench.call(peaks, ONE_MOTIF)),
    ):
        what = f"One motif from REST's 5,000 peaks, {how}"
        if theirs:
            row(
                what,
                f"{ours:.2f} s",
                f"STREME {theirs:.1f} s",
                target="0.1",
                met=ours <= theirs / 10,
            )
        else:
            row(what, f"{ours:.2f} s")


def beside_sea(bench, peaks):
    motifs = read_motifs(FOLDER / "jaspar2024_100.jaspar")
    library, sea = bench.write("library.meme", format_motifs(motifs, "meme")), peer("sea", "SEA")
    theirs = sea and measure([sea, "--p", peaks, "--m", library, "--text"]).cpu
    row(
        f"Enrichment of {len(motifs)} motifs in REST's 5,000 peaks, the command",
        f"{bench.command('enrich', library, peaks):.2f} s",
        f"SEA {theirs:.1f} s" if theirs else "",
    )


def growth(bench, rng):
    peaks = planted(rng, random_set(rng, 100_000, 100), SITE, share=0.4, mutation=0.2)
    for count in (5_000, 10_000):
        few, many = (
            bench.call(bench.write("some.fa", fasta(peaks[:size])), ONE_MOTIF)
            for size in (count, 10 * count)
        )
        row(
            f"One motif from {count:,} and from {10 * count:,} simulated peaks",
            f"{few:.2f} and {many:.2f} s, {many / few:.1f} times",
            target="at most 10 times",
            met=many <= 10 * few,
        )


def ordinary_inputs(bench, rng, peaks):
    promoters = planted(rng, random_set(rng, 20, 2000), SITE, mutation=0.1)
    inputs = {
        "crp0's 18 promoters": FOLDER / "crp0.fa",
        "20 simulated promoters of 2 kb": bench.write("promoters.fa", fasta(promoters)),
        "150 CTCF peaks": bench.write("few.fa", fasta(read(FOLDER / "peaks/CTCF.fa.gz")[:150])),
        "REST's 5,000 peaks": peaks,
    }
    for name, path in inputs.items():
        row(f"Up to three motifs from {name}, from Python", f"{bench.call(path):.2f} s")


def main():
    rng = np.random.default_rng(0)
    with warm_gateway("motif") as gateway, gateway.client() as client:
        bench = Bench(gateway, client)
        peaks = bench.write("rest.fa", fasta(read(FOLDER / "peaks" / "REST.fa.gz")))
        table("Task", "seqbits", "Peer")
        beside_streme(bench, peaks)
        beside_sea(bench, peaks)
        growth(bench, rng)
        ordinary_inputs(bench, rng, peaks)


if __name__ == "__main__":
    main()
