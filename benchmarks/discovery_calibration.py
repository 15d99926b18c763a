"""Where there is no motif, how often do discovery and enrichment claim one?"""

import numpy as np

from benchmarks.measuring import DATA, row, warm_gateway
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
    for name, path in (("crp0", "crp0.fa"), ("OCT4's 1,000 peaks", "peaks/OCT4.fa.gz")):
        real = simulation.read(FOLDER / path)
        false = sum(
            finds_a_motif(client, simulation.shuffled(real, seed), None, seed)
            for seed in range(SHUFFLED_RUNS)
        )
        what = f"Shuffles of {name} that yield a motif"
        row(what, f"{false} of {SHUFFLED_RUNS}", target="at most 5", met=false <= 5)


def awkward_inputs(client):
    for name, make in nulls.KINDS.items():
        false = [
            sum(
                finds_a_motif(client, *make(np.random.default_rng([size, seed]), size), seed)
                for seed in range(AWKWARD_RUNS)
            )
            for size in SIZES
        ]
        counts = (
            f"{n} of {AWKWARD_RUNS} sets of {size}" for n, size in zip(false, SIZES, strict=True)
        )
        row(f"False motifs at p < 0.01: {name}", ", ".join(counts))


def enrichment(client):
    library = read_motifs(FOLDER / "jaspar2024_100.jaspar")
    for name, make in nulls.KINDS.items():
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
        false = np.mean(np.array(pvalues) < 0.01)
        row(f"Known motifs falsely enriched at p < 0.01: {name}", f"{false:.2%}")


def main():
    with warm_gateway("motif") as gateway, gateway.client() as client:
        shuffled_inputs(client)
        awkward_inputs(client)
        enrichment(client)


if __name__ == "__main__":
    main()
