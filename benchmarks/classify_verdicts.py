"""Is an isolate's species found, and is a contaminant?

The panel has 128 real genomes, with many sister species. The samples are simulated from 71 other
strains of those species and from 43 strangers, with skani's ANI as the truth, and no option is
given. A strain is right if its species is `present` and no other is. The last column counts only
the held-out half of the genera. A contaminant is a strain of the same family, drawn at random, and
is tried at every depth.
"""

from itertools import permutations

import numpy as np

from benchmarks import catalog
from benchmarks.measuring import row, table, warm_gateway

SEED = 203
ENTEROBACTERIA = {"Citrobacter", "Escherichia", "Klebsiella", "Raoultella", "Salmonella"}
CONTAMINATED = 10
LONG_READ = 8000


class Trials:
    def __init__(self, client, folder):
        self.client, self.folder, self.random = client, folder, np.random.default_rng(SEED)

    def short(self, members, paired=False):
        reads = catalog.sequenced(members, self.random, paired=paired)
        return catalog.classified(self.client, self.folder, reads)

    def long(self, genome, accuracy):
        reads = catalog.long_reads(genome, 500, self.random, accuracy=accuracy, length=LONG_READ)
        named = {str(n): catalog.LETTERS[read].tobytes() for n, read in enumerate(reads)}
        return self.client.classify(named, "catalog")


def present(sample):
    return {row.taxon.name for row in sample.abundances if row.verdict == "present"}


def count_row(what, outcomes, least=0.0, most=1.0):
    """`outcomes` has a genome, and whether the thing happened, for each sample."""
    held_out = [outcome for genome, outcome in outcomes if genome.is_held_out]
    every = [outcome for _, outcome in outcomes]
    print("  ", [g.accession for g, outcome in outcomes if outcome == (most < 1)])
    figures = (f"{sum(part)} of {len(part)}" for part in (every, held_out))
    row(what, *figures, target=f"{least:.0%} to {most:.0%}", met=least <= np.mean(every) <= most)


def identity_row(what, samples):
    errors = {
        genome: abs(
            next(r.identity for r in sample.abundances if r.taxon.name == genome.nearest)
            - genome.ani
        )
        for genome, sample in samples.items()
    }
    held_out = [error for genome, error in errors.items() if genome.is_held_out]
    means = [100 * np.mean(part) for part in (list(errors.values()), held_out)]
    row(what, *(f"{mean:.2f} points" for mean in means), target="0.3", met=means[0] < 0.3)


def contaminated_pairs(random):
    """Strains of two species of one family, half of them of one genus."""
    by_species = {genome.nearest: genome for genome in catalog.strains()}
    pairs = list(permutations(by_species.values(), 2))
    of_genus = [(a, b) for a, b in pairs if a.genus == b.genus]
    of_family = [
        (a, b) for a, b in pairs if a.genus != b.genus and {a.genus, b.genus} <= ENTEROBACTERIA
    ]
    return {
        kin: [pool[place] for place in random.permutation(len(pool))[: CONTAMINATED // 2]]
        for kin, pool in (("another genus", of_family), ("the same genus", of_genus))
    }


def main():
    strains, strangers = catalog.strains(), catalog.strangers()
    with warm_gateway("classify") as gateway, gateway.client() as client:
        client.add_to_panel("catalog", [genome.reference for genome in catalog.genomes("panel")])
        trials = Trials(client, gateway.home)
        table("", "All", "Other half")
        right = [(g, present(trials.short({g: 200})) == {g.nearest}) for g in strains]
        count_row("Strains that are right from 200 reads", right, least=0.95)
        for reads in 30, 300, 3000, 30_000, 1_000_000:
            false = [(g, bool(present(trials.short({g: reads})))) for g in strangers]
            count_row(f"Strangers that make anything present, {reads:,} reads", false, most=0.02)
        near = [genome for genome in strangers if genome.ani >= 0.9]
        for what, genomes in ("strains", strains), ("strangers over 90%", near):
            samples = {genome: trials.short({genome: 2000}) for genome in genomes}
            identity_row(f"Mean error of the ANI from 2,000 reads, {what}", samples)
        for accuracy in 0.95, 0.88:
            what = f"500 reads of 8 kb, {accuracy:.0%} accurate"
            right = [(g, present(trials.long(g, accuracy)) == {g.nearest}) for g in strains]
            count_row(f"Strains that are right from {what}", right, least=0.85)
            false = [(g, bool(present(trials.long(g, accuracy)))) for g in strangers]
            count_row(f"Strangers that make anything present, {what}", false, most=0.02)
        for kin, pairs in contaminated_pairs(trials.random).items():
            for share, depths in (
                (0.01, (20_000, 200_000, 1_000_000)),
                (0.001, (200_000, 1_000_000)),
            ):
                found = [
                    (
                        minor,
                        minor.nearest
                        in present(trials.short({major: n, minor: int(share * n)}, True)),
                    )
                    for major, minor in pairs
                    for n in depths
                ]
                what = f"{share:.1%} of {kin} found, in {depths[0]:,} to a million pairs"
                count_row(what, found, least=1)


if __name__ == "__main__" and catalog.available():
    main()
