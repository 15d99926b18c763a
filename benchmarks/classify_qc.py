"""Do good isolates pass QC, and bad ones fail?

ART sequences each of the catalog's 71 strains as pairs of 150 bases. They are classified against
its 128 species, with the nearest one as `--expected` and the default thresholds. A strain is left
out of the pure ones if its species is within 95% of another of the panel's. The 43 strangers, which
are at most 94.5% identical to any species, are mislabelled as their nearest. These runs go through
the service, whose constants were fitted to single genomes of all the genera.
"""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks import catalog, judging, sequencing
from benchmarks.classify_strains import SPECIES, first_strain
from benchmarks.measuring import row, table, warm_gateway
from seqbits.analyses.classify.sample import CLASSIFY, ClassifyOptions
from seqbits.analyses.runner import run_analysis

SEED = 302


def decide(client, pairs_of, expected):
    """The summary of a sample with this many pairs of each genome."""
    with tempfile.TemporaryDirectory() as scratch:
        reads, mates = sequencing.illumina(pairs_of, paired=True).write(Path(scratch))
        inputs, folder = {"reads": [reads], "mates": [mates]}, Path(scratch, "result")
        options = ClassifyOptions(panel="catalog", expected=expected)
        return run_analysis(CLASSIFY, client, inputs, options, folder, report=False).summary


def cases(random):
    """Each kind of sample, with the least and the most of them that may pass."""
    strains, strangers, names = catalog.strains(), catalog.strangers(), judging.complexes()
    sizes = Counter(names.values())
    distinct = [genome for genome in strains if sizes[names[genome.nearest]] == 1]
    deep = [genome for genome in map(first_strain, SPECIES) if genome in distinct]

    def others(genome, pool, *, same_genus):
        apart = [g for g in pool if names.get(g.nearest) != names[genome.nearest]]
        return [g for g in apart if (g.genus == genome.genus) == same_genus]

    def mixed(genomes, pool, pairs, share, *, same_genus=False):
        return [
            (g, {g: round(pairs(g) * (1 - share)), random.choice(fit): round(pairs(g) * share)})
            for g in genomes
            if (fit := others(g, pool, same_genus=same_genus))
        ]

    def at_30(genome):
        return genome.length // 10

    yield "A pure strain, 20,000 pairs", [(g, {g: 20_000}) for g in distinct], (0.97, 1)
    yield "A pure strain, 30×", [(g, {g: at_30(g)}) for g in deep], (0.97, 1)
    yield "A pure strain, 100×", [(g, {g: g.length // 3}) for g in deep[:2]], (0.97, 1)
    some = strains[::2]
    yield (
        "With 1% of another genus, 20,000 pairs",
        mixed(some, strains, lambda _: 20_000, 0.01),
        (0, 0),
    )
    sisters = mixed(some, strains, lambda _: 20_000, 0.01, same_genus=True)
    yield "With 1% of the same genus, 20,000 pairs", sisters, (0, 0)
    yield (
        "With 1% of the same genus, 30×",
        mixed(deep, strains, at_30, 0.01, same_genus=True),
        (0, 0),
    )
    yield "With 40% of a stranger", mixed(some, strangers, lambda _: 10_000, 0.4), (0, 0)
    yield "A mislabelled stranger", [(g, {g: 5_000}) for g in strangers if g.nearest], (0, 0)


def main():
    with warm_gateway("classify") as gateway, gateway.client() as client:
        client.add_to_panel("catalog", [genome.reference for genome in catalog.genomes("panel")])
        table("Sample", "Pass", "Review", "Fail", "Commonest flag")
        for name, samples, (least, most) in cases(np.random.default_rng(SEED)):
            summaries = [decide(client, pairs, genome.nearest) for genome, pairs in samples]
            decisions = Counter(summary["qc"] for summary in summaries)
            flags = Counter(flag for summary in summaries for flag in summary["flags"])
            for (_, members), summary in zip(samples, summaries, strict=True):
                if summary["qc"] != ("pass" if least else "fail"):
                    genomes = [(genome.nearest, genome.ani) for genome in members]
                    print(f"  {genomes}: {summary['qc']}.", *summary["notes"])
            row(
                name,
                *(str(decisions[decision]) for decision in ("pass", "review", "fail")),
                *(f"`{flag}`" for flag, _ in flags.most_common(1)),
                target=f"{least:.0%} to {most:.0%} pass",
                met=least <= decisions["pass"] / len(samples) <= most,
            )


if __name__ == "__main__" and catalog.available():
    main()
