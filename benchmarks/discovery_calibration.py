"""How often is a motif reported where there is none?

No input here has an enriched motif, but most have something that could be mistaken for one. At the
default threshold of p < 0.01, about 1% of sets may yield a motif by chance. Enrichment is tested
with 100 known motifs, in ten sets of 2,000 sequences.
"""

import numpy as np

from benchmarks.measuring import DATA, row, table, warm_gateway
from seqbits.formats.motifs import read_motifs
from seqbits.parameters.discovery import DiscoverParameters, EnrichParameters
from tests.motif.discovery import nulls, simulation
from tests.motif.discovery.simulation import named

FOLDER = DATA / "motif"
SHUFFLED_RUNS = 200
AWKWARD_RUNS = 20
ENRICHMENT_RUNS = 10
SIZES = (40, 600)


def finds_a_motif(client, sequences, control, seed):
    parameters = DiscoverParameters(seed=seed, motifs=1)
    result = client.discover_motifs(
        named(sequences), parameters, control=control and named(control)
    )
    return bool(result.motifs)


def shuffled_inputs(client):
    table("Shuffled input", "Sets that yield a motif")
    for name, path in (("crp0", "crp0.fa"), ("OCT4's 1,000 peaks", "peaks/OCT4.fa.gz")):
        real = simulation.read(FOLDER / path)
        false = sum(
            finds_a_motif(client, simulation.shuffled(real, seed), None, seed)
            for seed in range(SHUFFLED_RUNS)
        )
        row(name, f"{false} of {SHUFFLED_RUNS}", target="at most 5", met=false <= 5)


def awkward_inputs(client):
    library = read_motifs(FOLDER / "jaspar2024_100.jaspar")
    sizes = (f"Sets of {size} that yield a motif" for size in SIZES)
    table("Input", *sizes, "Known motifs called enriched")
    for name, make in nulls.KINDS.items():
        false = [
            sum(
                finds_a_motif(client, *make(np.random.default_rng([size, seed]), size), seed)
                for seed in range(AWKWARD_RUNS)
            )
            for size in SIZES
        ]
        counts = (f"{count} of {AWKWARD_RUNS}" for count in false)
        row(name, *counts, f"{share_enriched(client, library, make):.2%}")


def share_enriched(client, library, make):
    pvalues = []
    for seed in range(ENRICHMENT_RUNS):
        sequences, control = make(np.random.default_rng(seed), 2000)
        result = client.enrich_motifs(
            library,
            named(sequences),
            EnrichParameters(seed=seed),
            control=control and named(control),
        )
        pvalues += (10**result.log10_pvalues).tolist()
    return np.mean(np.array(pvalues) < 0.01)


def main():
    with warm_gateway("motif") as gateway, gateway.client() as client:
        shuffled_inputs(client)
        awkward_inputs(client)


if __name__ == "__main__":
    main()
