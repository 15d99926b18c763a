"""Do good isolates pass QC, and bad ones fail?

Each of the catalog's 71 strains is sequenced as pairs of 150 bases, and classified against its 128
species with the nearest one as `--expected` and the default thresholds. The 43 strangers, which
are at most 94.5% identical to any of them, are mislabelled as their nearest species. Six strains
fit two nearly identical species of the panel, and so go to review.
"""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks import catalog
from benchmarks.measuring import row, table, warm_gateway
from seqbits.analyses.classify.sample import CLASSIFY, ClassifyOptions
from seqbits.analyses.runner import run_analysis

SEED = 301


def decide(client, pairs_of, expected, random):
    """The summary of a sample with this many pairs of each genome."""
    parts = [catalog.short_reads(g, pairs, random, paired=True) for g, pairs in pairs_of.items()]
    with tempfile.TemporaryDirectory() as scratch:
        inputs = {
            role: [catalog.write_fastq(Path(scratch, f"{role}.fq"), reads, mate)]
            for mate, role, reads in zip((1, 2), ("reads", "mates"), np.hstack(parts), strict=True)
        }
        options = ClassifyOptions(panel="catalog", expected=expected)
        folder = Path(scratch, "result")
        return run_analysis(CLASSIFY, client, inputs, options, folder, report=False).summary


def cases(random):
    """Each kind of sample, with the least and the most of them that may pass."""
    strains, strangers = catalog.strains(), catalog.strangers()

    def other(genome, pool):
        return random.choice([g for g in pool if g.genus != genome.genus])

    for pairs in 200, 20_000:
        yield f"A pure strain, {pairs:,} pairs", [(g, {g: pairs}) for g in strains], (0.95, 1)
    some = strains[::2]
    mixed = [(g, {g: 19_800, other(g, strains): 200}) for g in some]
    yield "With 1% of another of the panel's genera", mixed, (0, 0.05)
    mixed = [(g, {g: 6_000, other(g, strangers): 4_000}) for g in some]
    yield "With 40% of a stranger", mixed, (0, 0.05)
    yield "A mislabelled stranger", [(g, {g: 5_000}) for g in strangers], (0, 0.05)


def main():
    if not catalog.available():
        return
    random = np.random.default_rng(SEED)
    with warm_gateway("classify") as gateway, gateway.client() as client:
        client.add_to_panel("catalog", [genome.reference for genome in catalog.genomes("panel")])
        table("Sample", "Pass", "Review", "Fail", "Commonest flag")
        for name, samples, (least, most) in cases(random):
            summaries = [decide(client, pairs, genome.nearest, random) for genome, pairs in samples]
            decisions = Counter(summary["qc"] for summary in summaries)
            flags = Counter(flag for summary in summaries for flag in summary["flags"])
            for (genome, _), summary in zip(samples, summaries, strict=True):
                if (summary["qc"] == "pass") != bool(least):
                    print(f"  {genome.accession}: {summary['qc']}.", *summary["notes"])
            row(
                name,
                *(str(decisions[decision]) for decision in ("pass", "review", "fail")),
                *(f"`{flag}`" for flag, _ in flags.most_common(1)),
                target=f"{least:.0%} to {most:.0%} pass",
                met=least <= decisions["pass"] / len(samples) <= most,
            )


if __name__ == "__main__":
    main()
