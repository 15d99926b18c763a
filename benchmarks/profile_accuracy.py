"""How well do the default regions match known repeats, and do they stay out of random DNA?"""

from benchmarks.measuring import DATA, row, warm_gateway
from seqbits.parameters.profile import ProfileParameters
from tests.profile import pombe
from tests.profile.twin import random_dna

MEASURES = "precision", "recall", "recall of long repeats"
TARGETS = {"paper": (0.92, None, 0.98), "fast": (None,) * 3, "sensitive": (0.90, 0.87, None)}


def main():
    with warm_gateway("profile") as gateway, gateway.client() as client:
        for preset, targets in TARGETS.items():
            tracks = list(client.profile(pombe.chromosomes(DATA), ProfileParameters(preset=preset)))
            figures = pombe.accuracy(DATA, tracks)
            for measure, figure, target in zip(MEASURES, figures, targets, strict=True):
                row(
                    f"Regions of S. pombe with `{preset}`: {measure}",
                    f"{figure:.3f}",
                    target=f"{target:.2f}" if target else "",
                    met=figure >= target if target else None,
                )

        for gc in (0.2, 0.5, 0.7):
            [track] = client.profile({"random": random_dna(10_000_000, seed=1, gc=gc)})
            found = len(track.regions)
            row(
                f"Regions in 10 Mb of random DNA, {gc:.0%} GC",
                str(found),
                target="0",
                met=not found,
            )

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
        )


if __name__ == "__main__":
    main()
