"""How large a genome can be profiled?

The simulated genomes are 45% diverged copies of 200 repeat families, and 5% satellite. Memory is
the client's and the service's together.
"""

import math

import numpy as np

from benchmarks.measuring import DATA, row, run_seqbits, table, warm_gateway

LETTERS = np.frombuffer(b"ACGT", np.uint8)
RECORD_BASES = 25_000_000


def repeat_rich(rng, families):
    """A simulated chromosome: 45% diverged copies of the families, and 5% satellite."""

    def mutated(codes, rate):
        return (codes + (rng.random(len(codes)) < rate) * rng.integers(1, 4, len(codes))) % 4

    codes = rng.choice(np.arange(4, dtype=np.uint8), RECORD_BASES, p=[0.3, 0.2, 0.2, 0.3])
    position = 0
    while position < RECORD_BASES - 20_000:
        family = families[min(rng.zipf(1.5), len(families)) - 1]
        copy = mutated(family if rng.random() < 0.5 else 3 - family[::-1], rng.uniform(0, 0.2))
        codes[position : position + len(copy)] = copy
        position += int(len(copy) / 0.45)
    satellite = mutated(np.resize(families[0][:171], RECORD_BASES // 20), 0.02)
    codes[RECORD_BASES // 3 :][: len(satellite)] = satellite
    return LETTERS[codes].tobytes()


def simulated(bases):
    """The records of a genome of at least this size."""
    rng = np.random.default_rng(1)
    families = [rng.integers(4, size=size) for size in [300, *rng.integers(300, 6000, 200)]]
    return (repeat_rich(rng, families) for _ in range(0, bases, RECORD_BASES))


def cost(bases, **settings):
    """The cost of a simulated genome on a fresh server."""
    with warm_gateway("profile", **settings) as gateway:
        with (gateway.home / "genome.fa").open("wb") as fasta:
            fasta.writelines(b">chr%d\n%s\n" % record for record in enumerate(simulated(bases)))
        return run_seqbits(gateway, "profile", "genome.fa", "--no-report")


def cost_row(what, bases, spent, most_gigabytes, most_nanoseconds=math.inf):
    gigabytes = (spent.client_memory + spent.server_memory) / 1e9
    nanoseconds = spent.cpu / bases * 1e9
    figures = f"{spent.cpu:.1f} s", f"{nanoseconds:.0f} ns", f"{gigabytes:.2f} GB"
    met = gigabytes <= most_gigabytes and nanoseconds <= most_nanoseconds
    row(what, *figures, target=f"{most_gigabytes} GB, {most_nanoseconds:.0f} ns", met=met)
    return nanoseconds


def main():
    with warm_gateway("profile") as gateway:
        bacterium = (DATA / "motif/ecoli536.fa.gz").resolve()
        spent = run_seqbits(gateway, "profile", bacterium, "--no-report", "--threads", 1)
    table("Genome", "CPU", "CPU for each base", "Memory")
    cost_row("*E. coli*, on one thread", 4_938_920, spent, 0.6)
    small = cost_row("25 Mb", RECORD_BASES, cost(RECORD_BASES), 2)
    cost_row("250 Mb", 250e6, cost(250_000_000), 10, 2 * small)
    cost_row("1,000 Mb", 1e9, cost(1_000_000_000, memory_budget="14GB"), 14)


if __name__ == "__main__":
    main()
