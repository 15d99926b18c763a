"""Do a profile's regions match known repeats?

Regions of *S. pombe* are compared, base by base, with the repeats that megablast finds by aligning
the genome to itself.
"""

from benchmarks.measuring import DATA, row, table, warm_gateway
from seqbits.parameters.profile import ProfileParameters
from tests.profile import pombe
from tests.profile.twin import random_dna

# The least precision, recall, and recall of long repeats.
TARGETS = {"paper": (0.92, 0, 0.98), "fast": (0, 0, 0), "sensitive": (0.90, 0.87, 0)}


def main():
    with warm_gateway("profile") as gateway, gateway.client() as client:
        table("Preset", "Precision", "Recall", "Recall of long repeats")
        for preset, targets in TARGETS.items():
            tracks = list(client.profile(pombe.chromosomes(DATA), ProfileParameters(preset=preset)))
            figures = pombe.accuracy(DATA, tracks)
            met = all(figure >= target for figure, target in zip(figures, targets, strict=True))
            cells = (f"{figure:.3f}" for figure in figures)
            row(f"`{preset}`", *cells, target=str(targets), met=met)

        table("Where there should be none", "Found")
        for gc in (0.2, 0.5, 0.7):
            [track] = client.profile({"random": random_dna(10_000_000, seed=1, gc=gc)})
            what = f"Regions in 10 Mb of random DNA, {gc:.0%} GC"
            row(what, str(len(track.regions)), target="0", met=not len(track.regions))

        genomes = sorted((DATA / "classify/genomes").iterdir())
        with_candidate = sum(
            any(
                c.kind == "centromere" for track in client.profile(genome) for c in track.candidates
            )
            for genome in genomes
        )
        row(
            "Microbes and viruses given a centromere candidate",
            f"{with_candidate} of {len(genomes)}",
            target="0",
            met=not with_candidate,
        )


if __name__ == "__main__":
    main()
