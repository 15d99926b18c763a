"""How long does a one-off command take?

Each command starts its own service and writes its report. Its kernels are already compiled.
"""

import tempfile
from pathlib import Path

from benchmarks.measuring import DATA, measure, medians, row, table
from tests.calls import random_dna
from tests.servers import SEQBITS, environment

TARGET_SECONDS = 2
LINEAGE = "d__Bacteria;g__Alpha;s__Alpha one"
COMMANDS = {
    "profile, 100 kb": ["profile", "genome.fa"],
    "motif build, 18-base sites": ["motif", "build", DATA / "motif/Fur_sites.fa"],
    "motif scan, 100 kb": ["motif", "scan", DATA / "motif/Fur_regulondb2025.meme", "genome.fa"],
    "motif discover, crp0": ["motif", "discover", DATA / "motif/crp0.fa"],
    "classify, 500 reads": ["classify", "reads.fa", "--panel", "small"],
}


def main():
    with tempfile.TemporaryDirectory() as scratch:

        def seconds(*arguments):
            command, env = [SEQBITS, *arguments], environment(scratch)
            return medians(lambda: measure(command, cwd=scratch, env=env).wall)[0]

        genome = random_dna(100_000)
        reads = (b">%d\n%s\n" % (at, genome[at : at + 150]) for at in range(0, 50_000, 100))
        Path(scratch, "genome.fa").write_bytes(b">genome\n" + genome)
        Path(scratch, "reads.fa").write_bytes(b"".join(reads))
        seconds("panel", "add", "small", "genome.fa", "--lineage", LINEAGE)

        table("Command", "Elapsed")
        row("`seqbits --help`", f"{seconds('--help'):.2f} s")
        for name, arguments in COMMANDS.items():
            taken = seconds(*arguments, "--force")
            target = f"under {TARGET_SECONDS} s"
            row(name, f"{taken:.2f} s", target=target, met=taken < TARGET_SECONDS)


if __name__ == "__main__":
    main()
