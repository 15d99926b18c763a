"""How fast are repeats found?

The figures are CPU seconds for the *S. pombe* genome, from file to files. trf finds tandem arrays
only, and the other peers only say which bases repeat.
"""

from benchmarks import repeat_peers
from benchmarks.measuring import DATA, row, run_seqbits, table, warm_gateway
from seqbits.formats.sequences.reading import read_chunks
from seqbits.sequences.chunks import Records
from tests.profile import pombe

TARGETS = {"Red": 3, "AlcoR": 5}


def main():
    with warm_gateway("profile") as gateway:
        sequences = Records.join(read_chunks(pombe.chromosomes(DATA))).sequences()
        fasta = repeat_peers.write_plain(gateway.home / "pombe.fa", sequences)

        def cpu(*options):
            return min(
                run_seqbits(gateway, "repeats", fasta, "--force", *options).cpu for _ in range(3)
            )

        ours = cpu("--no-report")
        table("Tool", "CPU", "Times that of seqbits")
        row("`seqbits repeats`", f"{ours:.2f} s")
        row("The same, with its report", f"{cpu():.2f} s")
        for name, run in repeat_peers.available().items():
            theirs, least = run(fasta)[0], TARGETS.get(name, 1)
            figures = f"{theirs:.1f} s", f"{theirs / ours:.1f}"
            row(name, *figures, target=f"{least} times", met=theirs >= least * ours)


if __name__ == "__main__":
    main()
