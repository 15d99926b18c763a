"""Which species of a mixed sample are found, and in what amounts?

Each community has 800,000 reads of real genomes from ART, with log-normal depths (σ = 1.8) and at
least 20 reads each. Thirty members are strains of a species among the panel's 128, with an ANI of
96% or more. Twenty are strangers, at 94.5% or less. Species of the panel that are within 95% of
each other count as one, for both tools. The L1 distance is between the true shares of the strains'
cells and the reported ones, and runs from 0 to 2. Each genus is judged with constants that were
fitted without it.
"""

from collections import Counter

import numpy as np
import pysylph

from benchmarks import catalog, judging, sequencing
from benchmarks.measuring import python_peer, row, table

COMMUNITIES, READS, SEED = 12, 800_000, 104


def sylph_profiler():
    sketcher = pysylph.Sketcher()
    sketches = [
        sketcher.sketch_genome(genome.species, catalog.contigs(genome))
        for genome in catalog.genomes("panel")
    ]
    profiler = pysylph.Profiler(pysylph.Database(sketches), estimate_unknown=True)

    def profile(run):
        texts = run.letters[0].view(f"S{run.letters.shape[2]}").ravel().tolist()
        found = profiler.profile(sketcher.sketch_single("sample", texts))
        cells = {result.genome_sketch.name: result.taxonomic_abundance for result in found}
        return cells, 1 - sum(result.sequence_abundance for result in found) / 100

    return profile


def cross_validated(run):
    """Each species' row, from the run whose constants its genus had no part in."""
    sample, rows = judging.sample_of(run.batches()), {}
    for fold in range(judging.FOLDS):
        for found in sample.summary(settings=judging.settings_without(fold)).abundances:
            if judging.fold_of(found.taxon.name) == fold:
                rows[found.taxon.name] = found
    return rows


def shares(cells):
    merged = Counter()
    for name, amount in cells:
        merged[judging.complexes()[name]] += amount
    return {name: amount / merged.total() for name, amount in merged.items()}


def errors(strains, cells):
    truth = shares((genome.nearest, reads / genome.length) for genome, reads in strains.items())
    found = shares(cells.items())
    missed, false = truth.keys() - found.keys(), found.keys() - truth.keys()
    print("  missed", sorted(missed), "false", sorted(false))
    distance = sum(abs(truth.get(name, 0) - found.get(name, 0)) for name in truth | found)
    return Counter(missed=len(missed), false=len(false), members=len(truth), distance=distance)


def main():
    python_peer("pysylph")
    random, sylph = np.random.default_rng(SEED), sylph_profiler()
    totals, unknown_errors, denied = (Counter(), Counter()), ([], []), Counter()
    for _ in range(COMMUNITIES):
        members = catalog.community(random, READS, catalog.strains(), catalog.strangers())
        strains = {genome: n for genome, n in members.items() if genome.ani >= catalog.STRAIN_ANI}
        rows = cross_validated(run := sequencing.illumina(members))
        present = {name: found for name, found in rows.items() if found.verdict == "present"}
        known = sum(found.genome_bases for found in present.values()) / run.letters.size
        ours = {name: found.depth for name, found in present.items()}, max(1 - known, 0)
        for tool, (cells, unknown) in enumerate([ours, sylph(run)]):
            totals[tool].update(errors(strains, cells))
            truth = 1 - sum(strains.values()) / sum(members.values())
            unknown_errors[tool].append(abs(unknown - truth))
        close = [genome for genome, n in strains.items() if genome.ani > 0.97 and n >= 1000]
        denied.update(rows[genome.nearest].verdict == "relative" for genome in close)

    ours, theirs = totals
    table(f"{COMMUNITIES} communities", "seqbits", "sylph")
    wrong = [tool["missed"] + tool["false"] for tool in totals]
    missed = (f"{tool['missed']} of {tool['members']}" for tool in totals)
    row("Strains missed", *missed, target="with the false, a quarter", met=4 * wrong[0] <= wrong[1])
    false = (str(tool["false"]) for tool in totals)
    row("False species", *false, target="one in two", met=ours["false"] <= COMMUNITIES / 2)
    distances = (f"{tool['distance'] / COMMUNITIES:.3f}" for tool in totals)
    met = ours["distance"] <= 0.4 * theirs["distance"]
    row("Mean L1 distance of the abundances", *distances, target="0.4 of sylph's", met=met)
    unknown = (f"{np.mean(tool):.3f} ({max(tool):.3f})" for tool in unknown_errors)
    met = max(unknown_errors[0]) <= 0.1
    row("Error of the unknown share: mean (worst)", *unknown, target="0.10", met=met)
    wrongly = f"{denied[True]} of {denied.total()}"
    row(
        "Strains over 97%, with 1,000 reads, called `relative`",
        wrongly,
        target="0",
        met=not denied[True],
    )


if __name__ == "__main__" and catalog.available():
    main()
