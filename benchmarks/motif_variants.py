"""What does it cost to score variants?

100,000 random SNPs in 6 Mb of human DNA are scored with 879 motifs, from file to files without the
report. The alternative is to cut out both alleles, with flanks for the widest motif, and scan them;
the cutting and the pairing of hits are not counted.
"""

import csv
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measuring import medians, row, run_seqbits, table, warm_gateway
from benchmarks.real_dna import HUMAN, JASPAR, human, saved
from seqbits.formats.motifs import read_motifs

VARIANTS = 100_000


def lines_of(path):
    with path.open() as stream:
        yield from csv.DictReader(stream, delimiter="\t")


def write_inputs(home, flank):
    rng, vcf, alleles = np.random.default_rng(0), [], []
    for chromosome, bases in human().items():
        for place in np.sort(rng.choice(len(bases) - 2 * flank, VARIANTS // 3 + 1, False)) + flank:
            alternate = rng.choice([base for base in "ACGT" if base != bases[place]])
            vcf.append(f"{chromosome}\t{place + 1}\t{len(vcf)}\t{bases[place]}\t{alternate}\n")
            before, after = bases[place - flank : place], bases[place + 1 : place + 1 + flank]
            for kind, base in (("ref", bases[place]), ("alt", alternate)):
                alleles.append(f">{len(vcf) - 1}_{kind}\n{before}{base}{after}\n")
    return saved(home, "v.vcf", "".join(vcf[:VARIANTS])), saved(
        home, "a.fa", "".join(alleles[: 2 * VARIANTS])
    )


def main():
    flank = max(motif.width for motif in read_motifs(JASPAR)) - 1
    with warm_gateway("motif") as gateway:
        home, shared = Path(gateway.home), ("--background", "uniform", "--no-report", "--force")
        vcf, alleles = write_inputs(home, flank)
        run = partial(run_seqbits, gateway, "motif")
        inputs = vcf, "--genome", HUMAN, "--library", JASPAR
        ours, scan = medians(
            lambda: run("variants", *inputs, "-o", "variants", *shared).cpu,
            lambda: run("scan", JASPAR, alleles, "-o", "scan", *shared).cpu,
        )
        scanned = {}
        for hit in lines_of(home / "scan/hits.tsv"):
            if int(hit["start"]) <= flank + 1 <= int(hit["stop"]):
                variant, kind = hit["sequence_name"].split("_")
                scores = scanned.setdefault((variant, hit["motif_id"]), {})
                scores[kind] = max(scores.get(kind, -np.inf), float(hit["score"]))
        expected = {
            (*pair, *scores.popitem()) for pair, scores in scanned.items() if len(scores) == 1
        }
        found = {
            (effect["variant_id"], effect["motif_id"], kind, float(effect[f"{kind}_score"]))
            for effect in lines_of(home / "variants/effects.tsv")
            for kind in ["alt" if effect["effect"] == "gain" else "ref"]
        }
    table("", "`motif variants`", "`motif scan` of both alleles")
    row("CPU seconds", f"{ours:.2f}", f"{scan:.2f}", target="less", met=ours < scan)
    row(
        "Sites made or broken",
        f"{len(found):,}",
        f"{len(expected):,}, of which {len(found & expected):,} with the same score",
        target="the same",
        met=found == expected,
    )


if __name__ == "__main__":
    main()
