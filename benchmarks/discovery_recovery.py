"""Does discovery find the known motif?

The inputs are two classic sets of promoters, run with 20 seeds, and the ChIP peaks of 12 factors. A
diluted set is 400 of a factor's peaks among 3,600 shuffles.
"""

import re

import numpy as np

from benchmarks.measuring import peer, row, table, warm_gateway
from benchmarks.real_dna import FAMILIES, FOLDER, JASPAR, first_by_streme, known_motifs, saved
from seqbits.formats.motifs import read_motifs
from seqbits.parameters.discovery import DiscoverParameters
from tests.motif.discovery import simulation
from tests.motif.discovery.simulation import matches, named

SEEDS = range(20)
LEXA_BOX = re.compile("CTG.{10}CAG")


def first_motifs(client, sequences, **options):
    """The first motif with each seed, where there is one."""
    runs = (DiscoverParameters(seed=seed, motifs=1, **options) for seed in SEEDS)
    return [found for run in runs for found in client.discover_motifs(sequences, run).motifs]


def promoters(client):
    crp = FOLDER / "crp0.fa"
    good = sum(simulation.right_crp_sites(found, crp) >= 17 for found in first_motifs(client, crp))
    row("crp0: seeds with 17 or more right sites", f"{good} of 20", target="19", met=good >= 19)

    likeliest = [
        simulation.text_of(found.motif.counts.argmax(axis=1))
        for found in first_motifs(client, FOLDER / "lex0.fa")
    ]
    good = sum(bool(LEXA_BOX.search(bases)) for bases in likeliest)
    row("lex0: seeds that give CTG-N10-CAG", f"{good} of 20", target="20", met=good == 20)

    rng = np.random.default_rng(1)
    site = simulation.random_dna(rng, 12)
    clear = simulation.planted(rng, simulation.random_set(rng, 20, 200), site, 1, 0.1, False)
    found = first_motifs(client, named(clear), sampler="textbook", min_width=12, max_width=12)
    good = sum(simulation.has_site(motif, site) for motif in found)
    row("Textbook sampler: seeds that recover a planted 12-mer", f"{good} of 20")


def peak_sets(client, library, truth):
    ranks, by_compare, by_enrich, exact_by_enrich = {}, 0, 0, 0
    for name, known in truth.items():
        peaks, family = FOLDER / "peaks" / f"{name}.fa.gz", re.compile(FAMILIES[name], re.I)
        motifs = [found.motif for found in client.discover_motifs(peaks).motifs]
        right = [motif for motif in motifs if matches(motif, known)][:1]
        ranks[name] = motifs.index(right[0]) + 1 if right else None
        by_compare += any(
            family.match(m.target.name) for m in client.compare_motifs(right, library)[:1]
        )
        top = client.enrich_motifs(library, peaks).motifs[:5]
        by_enrich += any(family.match(motif.name) for motif in top)
        exact_by_enrich += any(motif.id == other.id for motif in top for other in known)
    for what, count, target in (
        ("discovery has the known motif first", [*ranks.values()].count(1), 11),
        ("compare puts the factor or its family first", by_compare, 12),
        ("enrich has the factor or its family in the top five", by_enrich, 12),
    ):
        row(f"Peak sets where {what}", f"{count} of 12", target=str(target), met=count >= target)
    row(
        "Peak sets where enrich has the factor's own matrix in the top five",
        f"{exact_by_enrich} of 12",
    )
    row(
        "Rank of SP1's motif in its peaks",
        str(ranks["SP1"]),
        target="top 3",
        met=bool(ranks["SP1"]),
    )


def diluted_sets(client, truth, scratch):
    streme, ours, theirs = peer("streme", "STREME"), 0, 0
    for path in sorted((FOLDER / "diluted").glob("*.fa.gz")):
        known = truth[path.name.split(".")[0]]
        ours += any(matches(f.motif, known) for f in client.discover_motifs(path).motifs[:1])
        plain = saved(scratch, "peaks.fa", simulation.fasta(simulation.read(path)))
        theirs += bool(streme) and any(matches(m, known) for m in first_by_streme(streme, plain))
    row(
        "Diluted sets whose first motif is the known one, at p < 0.01",
        f"{ours} of 8",
        f"{theirs} of 8" if streme else "",
        target="7",
        met=ours >= 7,
    )


def main():
    library, truth = read_motifs(JASPAR), known_motifs()
    with warm_gateway("motif") as gateway, gateway.client() as client:
        table("", "seqbits", "STREME")
        promoters(client)
        peak_sets(client, library, truth)
        diluted_sets(client, truth, gateway.home)


if __name__ == "__main__":
    main()
