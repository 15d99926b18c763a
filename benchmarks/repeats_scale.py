"""How large or awkward a genome can be searched for repeats?

The simulated genomes are 45% diverged copies of 200 repeat families, and 5% satellite. Memory is
the client's and the service's together.
"""

import numpy as np

from benchmarks.measuring import row, run_seqbits, table, warm_gateway
from benchmarks.profile_scale import LETTERS, simulated

MEGABASE = 1_000_000


def poly_a(bases):
    yield b"A" * bases


def satellite(bases):
    rng = np.random.default_rng(1)
    codes = np.resize(rng.integers(4, size=171, dtype=np.uint8), bases)
    codes[rng.integers(bases, size=bases // 30)] = rng.integers(4, size=bases // 30)
    yield LETTERS[np.delete(codes, rng.integers(bases, size=bases // 1000))].tobytes()


def contigs(bases):
    whole = next(simulated(bases))
    return (whole[start : start + 100] for start in range(0, bases, 100))


AWKWARD = {"A": poly_a, "one satellite": satellite, "100-base contigs": contigs}


def cost_row(what, records, bases, most_nanoseconds=None):
    with warm_gateway("profile") as gateway:
        with (gateway.home / "genome.fa").open("wb") as fasta:
            fasta.writelines(b">r%d\n%s\n" % record for record in enumerate(records(bases)))
        cost = run_seqbits(gateway, "repeats", "genome.fa", "--no-report")
    nanoseconds, memory = cost.cpu / bases * 1e9, cost.client_memory + cost.server_memory
    figures = f"{cost.cpu:.1f} s", f"{nanoseconds:.0f} ns", f"{memory / 1e9:.2f} GB"
    goal = {}
    if most_nanoseconds:
        met = nanoseconds <= most_nanoseconds and memory <= max(4 * bases, 1e9)
        goal = {"target": f"{most_nanoseconds:.0f} ns, 4 bytes a base", "met": met}
    row(what, *figures, **goal)
    return nanoseconds


def main():
    table("Genome", "CPU", "CPU for each base", "Memory")
    most = 2 * cost_row("25 Mb", simulated, 25 * MEGABASE)
    for what, records in AWKWARD.items():
        small = cost_row(f"2 Mb of {what}", records, 2 * MEGABASE)
        cost_row(f"20 Mb of {what}", records, 20 * MEGABASE, small)
    cost_row("1,000 Mb", simulated, 1000 * MEGABASE, most)


if __name__ == "__main__":
    main()
