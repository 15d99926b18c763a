"""Which species of a mixed sample are found, and in what amounts?

Each community has 800,000 simulated reads of real genomes, with log-normal depths (σ = 1.8) and at
least 20 reads each. Thirty members are strains of a species among the panel's 128, with an ANI of
96% or more. Twenty are strangers, at 94.5% or less. The L1 distance is between the true shares of
the strains' cells and the reported ones, and runs from 0 to 2. Errors in the held-out half of the
genera are also given apart.
"""

from collections import Counter

import numpy as np
import pysylph

from benchmarks import catalog
from benchmarks.measuring import python_peer, row, table, warm_gateway

COMMUNITIES, READS, SEED = 12, 800_000, 103


def sylph_profiler():
    sketcher = pysylph.Sketcher()
    sketches = [
        sketcher.sketch_genome(genome.species, catalog.contigs(genome))
        for genome in catalog.genomes("panel")
    ]
    profiler = pysylph.Profiler(pysylph.Database(sketches), estimate_unknown=True)

    def profile(reads):
        texts = catalog.LETTERS[reads].view(f"S{reads.shape[1]}").ravel().tolist()
        found = profiler.profile(sketcher.sketch_single("sample", texts))
        shares = {result.genome_sketch.name: result.taxonomic_abundance / 100 for result in found}
        return shares, 1 - sum(result.sequence_abundance for result in found) / 100

    return profile


def errors(members, shares, unknown):
    strains = {
        genome: reads for genome, reads in members.items() if genome.ani >= catalog.STRAIN_ANI
    }
    cells = {genome.nearest: reads / genome.length for genome, reads in strains.items()}
    truth = {name: depth / sum(cells.values()) for name, depth in cells.items()}
    missed, false = truth.keys() - shares.keys(), shares.keys() - truth.keys()
    print("  missed", sorted(missed), "false", sorted(false))
    return Counter(
        missed=len(missed),
        false=len(false),
        held_out_missed=sum(map(catalog.is_held_out, missed)),
        held_out_false=sum(map(catalog.is_held_out, false)),
        held_out=sum(map(catalog.is_held_out, truth)),
        members=len(truth),
        distance=sum(abs(truth.get(name, 0) - shares.get(name, 0)) for name in truth | shares),
    ), abs(unknown - 1 + sum(strains.values()) / sum(members.values()))


def main():
    python_peer("pysylph")
    random, sylph = np.random.default_rng(SEED), sylph_profiler()
    totals, unknown_errors = (Counter(), Counter()), ([], [])
    with warm_gateway("classify") as gateway, gateway.client() as client:
        client.add_to_panel("catalog", [genome.reference for genome in catalog.genomes("panel")])
        for _ in range(COMMUNITIES):
            members = catalog.community(random, READS, catalog.strains(), catalog.strangers())
            reads = catalog.sequenced(members, random)
            sample = catalog.classified(client, gateway.home, reads)
            found = {r.taxon.name: r.abundance for r in sample.abundances if r.verdict == "present"}
            for tool, result in enumerate([(found, sample.unknown_share), sylph(reads[0])]):
                counts, unknown_error = errors(members, *result)
                totals[tool].update(counts)
                unknown_errors[tool].append(unknown_error)

    ours, theirs = totals
    table(f"{COMMUNITIES} communities", "seqbits", "sylph")
    wrong = [tool["missed"] + tool["false"] for tool in totals]
    missed = (f"{tool['missed']} of {tool['members']}" for tool in totals)
    row("Strains missed", *missed, target="with the false, a third", met=3 * wrong[0] <= wrong[1])
    false = (str(tool["false"]) for tool in totals)
    row("False species", *false, target="one in two", met=ours["false"] <= COMMUNITIES / 2)
    apart = (
        f"{t['held_out_missed']} of {t['held_out']}, and {t['held_out_false']}" for t in totals
    )
    row("The same in the other half of the genera", *apart)
    distances = (f"{tool['distance'] / COMMUNITIES:.3f}" for tool in totals)
    met = ours["distance"] <= 0.6 * theirs["distance"]
    row("Mean L1 distance of the abundances", *distances, target="0.6 of sylph's", met=met)
    unknown = (f"{np.mean(tool):.3f} ({max(tool):.3f})" for tool in unknown_errors)
    met = max(unknown_errors[0]) <= 0.1
    row("Error of the unknown share: mean (worst)", *unknown, target="0.10", met=met)


if __name__ == "__main__" and catalog.available():
    main()
