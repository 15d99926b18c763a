"""At depth, is the identity right, and is a second strain found?

ART sequences one strain of each of ten species in pairs, and the panel is the catalog's 128
genomes. The identity is set against minimap2's, from the two genomes' substitutions, and the
interval against `compare`'s. Each strain is then mixed with up to three others of its species that
are at most 99.7% identical to it, the nearest of those among them. The long reads are PBSIM's, of
the first four species.
"""

import re
import subprocess

import numpy as np

from benchmarks import catalog, judging, sequencing
from benchmarks.measuring import peer, row, table

SPECIES = (
    *("Chlamydia trachomatis", "Campylobacter coli", "Cutibacterium granulosum"),
    *("Staphylococcus lugdunensis", "Staphylococcus aureus", "Staphylococcus argenteus"),
    *("Clostridium perfringens", "Streptococcus pyogenes", "Escherichia coli"),
    "Klebsiella pneumoniae",
)


def first_strain(species):
    """The farthest from the reference, which is the hardest."""
    return min((g for g in catalog.strains() if g.nearest == species), key=lambda g: g.ani)


def second_strains(genome):
    others = [
        g
        for g in catalog.genomes("panel", "query", "extra")
        if genome.nearest in (g.nearest, g.species)
    ]
    ani = judging.skani([genome], others[:25])
    apart = [g for g in others if 0.96 <= ani.get((genome.accession, g.accession), 0) <= 0.997]
    apart.sort(key=lambda g: -ani[genome.accession, g.accession])
    chosen = dict.fromkeys(apart[:1] + apart[len(apart) // 2 :][:1] + apart[-1:])
    return {g: ani[genome.accession, g.accession] for g in chosen}


def by_minimap2(minimap2, genome):
    reference = judging.reference_of(genome.nearest)
    command = [
        minimap2,
        "-c",
        "-x",
        "asm20",
        "--secondary=no",
        "-t",
        "1",
        reference.path,
        genome.path,
    ]
    paf = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    matches = sum(int(line.split("\t")[9]) for line in paf.splitlines())
    return matches / sum(map(int, re.findall(r"(\d+)M", " ".join(re.findall(r"cg:Z:\S+", paf)))))


def found_in(batches, genome):
    """The row of the genome's species, or of the one within 95% of that which was found."""
    rows, names = judging.judged(batches, genome), judging.complexes()
    return max(
        (r for n, r in rows.items() if names[n] == names[genome.nearest]), key=lambda r: r.depth
    )


def pairs(genome, depth, other=None, share=0.0):
    members = {genome: 1 - share} | ({other: share} if other else {})
    counts = {each: round(part * depth * each.length / 300) for each, part in members.items()}
    return found_in(sequencing.illumina(counts, paired=True).batches(), genome)


def long_reads(genome, other, share, accuracy):
    members = {genome: 1 - share, other: share}
    counts = {each: round(30 * each.length / 8000) for each in members}
    runs = [sequencing.long_reads(each, n, accuracy=accuracy)[0] for each, n in counts.items()]
    return found_in(
        [[run[: round(part * len(run))]] for run, part in zip(runs, members.values(), strict=True)],
        genome,
    )


def pure_rows(firsts):
    if not (minimap2 := peer("minimap2")):
        return
    aligned = {genome: by_minimap2(minimap2, genome) for genome in firsts}
    table(
        "A pure strain",
        "Identity's distance from minimap2's: mean (worst)",
        "Intervals that hold `compare`'s",
        "Given a second strain",
    )
    for depth, genomes in (5, firsts), (30, firsts), (100, firsts[:2]):
        found = {genome: pairs(genome, depth) for genome in genomes}
        errors = [100 * abs(r.identity - aligned[genome]) for genome, r in found.items()]
        truths = judging.true_identities()
        print(
            " ",
            [
                f"{100 * aligned[g]:.2f} {100 * truths[g.accession]:.2f} {100 * r.identity:.2f}"
                for g, r in found.items()
            ],
        )
        held = sum(
            r.identity_low <= truths[g.accession] <= r.identity_high for g, r in found.items()
        )
        mixed = sum(bool(r.second_strain) for r in found.values())
        row(
            *(f"{depth}×", f"{np.mean(errors):.2f} ({max(errors):.2f}) points"),
            *(f"{held} of {len(found)}", f"{mixed} of {len(found)}"),
            target="0.3 points; 90%; none",
            met=max(errors) <= 0.3 and held >= 0.9 * len(found) and not mixed,
        )


def mixed_row(name, share, mixtures, sequence, **target):
    found = [sequence(genome, other).second_strain for genome, other, _ in mixtures]
    print(
        " ", [(g.nearest, round(ani, 4), f) for (g, _, ani), f in zip(mixtures, found, strict=True)]
    )
    errors = [abs(each - share) for each in found if each]
    close = sum(error <= 0.025 + 1e-9 for error in errors)
    met = {"met": close >= 0.95 * len(found)} if target else {}
    row(name, f"{len(errors)} of {len(found)}", str(close), **target, **met)


def main():
    firsts = list(map(first_strain, SPECIES))
    pure_rows(firsts)
    mixtures = [(g, *second) for g in firsts for second in second_strains(g).items()]
    table("A second strain, at 30× in all", "Found", "With its share within 2.5 points")
    mixed_row("5% of pairs", 0.05, mixtures, lambda g, o: pairs(g, 30, o, 0.05), target="95%")
    some = list({genome: (genome, *second) for genome, *second in mixtures}.values())
    mixed_row("2% of pairs", 0.02, some, lambda g, o: pairs(g, 30, o, 0.02))
    mixed_row("30% of pairs", 0.3, some[:4], lambda g, o: pairs(g, 30, o, 0.3))
    for share in 0.05, 0.3:
        name = f"{share:.0%} of long reads, 98% accurate"
        mixed_row(name, share, some[:4], lambda g, o, share=share: long_reads(g, o, share, 0.98))


if __name__ == "__main__" and catalog.available():
    main()
