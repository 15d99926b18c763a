"""Does a profile's time grow linearly, and its memory no faster than it should?"""

import numpy as np

from benchmarks.measuring import DATA, row, run_seqbits, warm_gateway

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


def cost(bases, **settings):
    """The cost of a simulated genome on a fresh server."""
    rng = np.random.default_rng(1)
    families = [rng.integers(4, size=size) for size in [300, *rng.integers(300, 6000, 200)]]
    with warm_gateway("profile", **settings) as gateway:
        with (gateway.home / "genome.fa").open("wb") as fasta:
            for number in range(bases // RECORD_BASES):
                fasta.writelines([b">chr%d\n" % number, repeat_rich(rng, families), b"\n"])
        return run_seqbits(gateway, "profile", "genome.fa", "--no-report")


def memory_row(what, spent, limit):
    gigabytes = (spent.client_memory + spent.server_memory) / 1e9
    row(
        f"Memory of client and service to profile {what}",
        f"{gigabytes:.2f} GB, in {spent.cpu:.1f} CPU s",
        target=f"{limit} GB",
        met=gigabytes <= limit,
    )


def main():
    with warm_gateway("profile") as gateway:
        bacterium = (DATA / "motif/ecoli536.fa.gz").resolve()
        spent = run_seqbits(gateway, "profile", bacterium, "--no-report", "--threads", 1)
    memory_row("E. coli on one thread", spent, 0.6)

    small, large = cost(25_000_000), cost(250_000_000)
    ratio = large.cpu / small.cpu / 10
    row(
        "Profile: CPU for a base of 250 Mb against 25 Mb, simulated and repeat-rich",
        f"{large.cpu / 0.25:.0f} ns, {ratio:.2f} times",
        f"{small.cpu / 0.025:.0f} ns",
        target="2 times at most",
        met=ratio <= 2,
    )
    memory_row("250 Mb", large, 10)
    memory_row("1 Gb", cost(1_000_000_000, memory_budget="14GB"), 14)


if __name__ == "__main__":
    main()
