"""How does a whole study of peaks compare with the MEME Suite's?

`motif peaks` runs on REST's 5,000 peaks with 879 known motifs, from file to files with its report.
STREME looks for three motifs, which Tomtom then names. Central enrichment and spacings are compared
on the Jun peaks, with SpaMo given our new motifs and the same range of 100 bases. Its spacings are
the best of each group of similar second motifs with E < 0.05. Clusters are sought with 12
segmentation factors upstream of *eve*. The threshold for spacings was chosen with SpaMo in view.
"""

import json
from pathlib import Path

from benchmarks import real_dna
from benchmarks.measuring import measure, peer, row, run_seqbits, table, warm_gateway
from benchmarks.real_dna import FOLDER, JASPAR, as_meme, rows_of, saved
from seqbits.formats.motifs import read_motifs
from seqbits.parameters.motif import ScanParameters
from tests.motif.discovery.simulation import fasta, named, read, shuffled

SHUFFLES = 200


def run_peaks(gateway, path):
    arguments = path, "--library", JASPAR, "-o", "peaks", "--force"
    return run_seqbits(gateway, "motif", "peaks", *arguments)


def speed(gateway, library):
    home = gateway.home
    peaks = saved(home, "rest.fa", fasta(read(FOLDER / "peaks/REST.fa.gz")))
    ours = min(run_peaks(gateway, peaks).cpu for _ in range(3))
    programs = {name: peer(name.lower(), name) for name in ("STREME", "SEA", "CentriMo", "Tomtom")}
    if not all(programs.values()):
        row("CPU seconds", f"{ours:.2f}")
        return
    with Path(home, "streme.txt").open("w") as found:
        options = "--p", peaks, "--dna", "--nmotifs", 3, "--text"
        seconds = {"STREME": measure([programs["STREME"], *options], stdout=found).cpu}
    for name, options in {
        "SEA": ("--p", peaks, "--m", library, "--text"),
        "CentriMo": ("--oc", "centrimo", "--noseq", peaks, library),
        "Tomtom": ("-text", "-dist", "ed", found.name, library),
    }.items():
        seconds[name] = measure([programs[name], *options], cwd=home).cpu
    theirs = sum(seconds.values())
    row(
        "CPU seconds",
        f"{ours:.2f}, {theirs / ours:.0f} times less",
        f"{theirs:.0f}: " + ", ".join(f"{name} {cpu:.0f}" for name, cpu in seconds.items()),
        target="30 times less",
        met=theirs >= 30 * ours,
    )


def positions(gateway, library):
    home = Path(gateway.home)
    peaks = saved(home, "jun.fa", fasta(read(FOLDER / "Jun_peaks.fa.gz")))
    run_peaks(gateway, peaks)
    summary = json.loads((home / "peaks/result.json").read_text())["summary"]
    names = {motif.id: motif.name for motif in read_motifs(JASPAR)}
    if centrimo := peer("centrimo", "CentriMo"):
        measure(
            [centrimo, "--oc", "centrimo", "--noseq", "--seqlen", 310, peaks, library], cwd=home
        )
        theirs = rows_of((home / "centrimo/centrimo.tsv").read_text())[0]["motif_id"]
        ours = next(motif for motif in summary["central"] if motif in names)
        together = any({ours, theirs} <= set(family) for family in summary["families"])
        kinship = "of the same family" if together else "of another family"
        row(
            "The most central known motif",
            names[ours],
            f"CentriMo: {names[theirs]}, {kinship}",
            target="one family",
            met=together,
        )
    if spamo := peer("spamo", "SpaMo"):
        options = "-oc", "spamo", "-text", "-trim", 0, "-margin", 100, "-range", 100
        measure([spamo, *options, peaks, "peaks/motifs.meme", library], cwd=home)
        best = {}
        for line in rows_of((home / "spamo/spamo.tsv").read_text()):
            if float(line["E-value"]) < 0.05 and line["red_id"] == ".":
                best.setdefault((line["prim_id"], line["sec_id"]), line["gap"])
        ours = {
            ((line["primary_id"], line["second_id"]), line["gap"])
            for line in rows_of((home / "peaks/spacings.tsv").read_text())
        }
        shared = len(ours & best.items())
        print("missed:", *(f"{names[second]} at {gap}" for (_, second), gap in best.items() - ours))
        row(
            "SpaMo's spacings, by second motif and gap",
            f"{shared}",
            f"SpaMo: {len(best)}",
            target="all",
            met=shared == len(best),
        )


def clusters(gateway):
    path, motifs = (
        FOLDER / "promoters/eve_up5000.fa",
        read_motifs(FOLDER / "promoters/segmentation.transfac"),
    )
    with gateway.client() as client:

        def significant(sequences):
            found = client.scan_motifs(motifs, sequences, ScanParameters(clusters=True)).clusters
            return [(c.start + 1, c.end) for c in found if c.qvalue < 0.05]

        ours = significant(path)
        false = sum(
            bool(significant(named(shuffled(read(path), seed)))) for seed in range(SHUFFLES)
        )
    theirs = []
    if mcast := peer("mcast", "MCAST"):
        lines = rows_of(
            real_dna.output_of(mcast, "--text", as_meme(gateway.home, "eve.meme", motifs), path)
        )
        theirs = [(int(c["start"]), int(c["stop"])) for c in lines if float(c["q-value"]) < 0.05]
    row(
        "Clusters upstream of *eve* at q < 0.05",
        *(", ".join(f"{start}–{stop}" for start, stop in sorted(ours)),),
        "MCAST: " + ", ".join(f"{start}–{stop}" for start, stop in sorted(theirs))
        if theirs
        else "",
        target="MCAST's",
        met=all(any(a <= stop and start <= b for a, b in ours) for start, stop in theirs),
    )
    row(
        "Its shuffles that have a cluster",
        f"{false} of {SHUFFLES}",
        target="at most 5%",
        met=false <= 0.05 * SHUFFLES,
    )


def main():
    with warm_gateway("motif") as gateway:
        library = as_meme(gateway.home, "jaspar.meme", read_motifs(JASPAR))
        table("", "seqbits", "The MEME Suite")
        speed(gateway, library)
        positions(gateway, library)
        clusters(gateway)


if __name__ == "__main__":
    main()
