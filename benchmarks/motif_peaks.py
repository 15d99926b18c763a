"""How fast is a whole study of peaks?

`motif peaks` runs on REST's 5,000 peaks with 879 known motifs, from file to files with its report.
The MEME Suite's time is the sum of four programs' CPU seconds: STREME looks for three motifs,
Tomtom names them, and SEA and CentriMo test the known ones.
"""

from functools import partial

from benchmarks.measuring import (
    RACE_COLUMNS,
    measure,
    medians,
    peer,
    race_row,
    row,
    run_seqbits,
    table,
    warm_gateway,
)
from benchmarks.real_dna import FOLDER, JASPAR, as_meme, saved
from seqbits.formats.motifs import read_motifs
from tests.motif.discovery.simulation import fasta, read


def run_peaks(gateway, path):
    arguments = path, "--library", JASPAR, "-o", "peaks", "--force"
    return run_seqbits(gateway, "motif", "peaks", *arguments)


def meme_suite(home, peaks):
    """A function for each program, in the order that they must run, if all are on PATH."""
    library = as_meme(home, "jaspar.meme", read_motifs(JASPAR))
    options = {
        "STREME": ("--p", peaks, "--dna", "--nmotifs", 3, "--text"),
        "Tomtom": ("-text", "-dist", "ed", "STREME.txt", library),
        "SEA": ("--p", peaks, "--m", library, "--text"),
        "CentriMo": ("--oc", "centrimo", "--noseq", peaks, library),
    }

    def run(name):
        with (home / f"{name}.txt").open("w") as output:
            return measure([name.lower(), *options[name]], cwd=home, stdout=output).cpu

    is_whole = all(peer(name.lower(), name) for name in options)
    return {name: partial(run, name) for name in options} if is_whole else {}


def main():
    with warm_gateway("motif") as gateway:
        peaks = saved(gateway.home, "rest.fa", fasta(read(FOLDER / "peaks/REST.fa.gz")))
        programs = meme_suite(gateway.home, peaks)
        ours, *theirs = medians(partial(run_peaks, gateway, peaks), *programs.values())
    table(*RACE_COLUMNS)
    suite = {"MEME Suite": sum(theirs)} if theirs else {}
    race_row(
        "Discover, name and test the motifs of REST's peaks", ours.cpu, suite, {"MEME Suite": 30}
    )
    for name, cpu in zip(programs, theirs, strict=True):
        row(f"Of which {name}", "", f"{cpu:.1f} s")


if __name__ == "__main__":
    main()
