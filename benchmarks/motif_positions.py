"""Do central motifs, spacings and clusters agree with the MEME Suite's?

Central enrichment and spacings are compared on the Jun peaks, with 879 known motifs. SpaMo is given
our new motifs and the same range of 100 bases. Its spacings are the best of each group of similar
second motifs with E < 0.05. Clusters are sought with 12 segmentation factors upstream of *eve*.
"""

import json
from pathlib import Path

from benchmarks import real_dna
from benchmarks.measuring import measure, peer, row, table, warm_gateway
from benchmarks.motif_peaks import run_peaks
from benchmarks.real_dna import FOLDER, JASPAR, as_meme, rows_of, saved
from seqbits.formats.motifs import read_motifs
from seqbits.parameters.motif import ScanParameters
from tests.motif.discovery.simulation import fasta, named, read, shuffled

SHUFFLES = 200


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
        positions(gateway, library)
        clusters(gateway)


if __name__ == "__main__":
    main()
