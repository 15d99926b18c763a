"""How often does a 16S gene get the right genus, and at what cost?

The panel is 5,181 labelled genes, less a fifth of their genera and 15% of the other genes. Those
are classified, whole and as 250 bases from a random place, in five such splits. Any genus given to
a gene of an absent genus is wrong. SINTAX runs at its usual cut-off of 0.8, and on one strand. The
held-out half of the genera is also shown apart.
"""

import csv
import zlib
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.measuring import DATA, measure, peer, row, run_seqbits, table, warm_gateway
from seqbits.formats.references import read_references
from tests.classify.synthetic import fasta

SEEDS = range(101, 106)
LENGTHS = {"whole": None, "250 bases": 250}
TIMED_READS = 50_000
TOOLS = {"seqbits": (), "seqbits, textbook": ("--method", "textbook")}


class Gene(NamedTuple):
    lineage: tuple[str, ...]
    bases: str

    @property
    def genus(self):
        return self.lineage[-1]

    @property
    def was_tuned_on(self):
        return zlib.crc32(self.genus.encode()) % 2 == 0


def read_genes():
    return [
        Gene(
            tuple(name.strip().replace(" ", "_") for name in gene.lineage.split(";")),
            gene.sequences[gene.name].decode().upper(),
        )
        for gene in read_references(DATA / "classify/rRNA16S.gold.fasta.gz")
    ]


def split(genes, random):
    absent = {lineage for lineage in sorted({g.lineage for g in genes}) if random.random() < 0.2}
    sides = [], []
    for gene in genes:
        sides[gene.lineage in absent or random.random() < 0.15].append(gene)
    return sides


def write_panels(folder, genes):
    """The same genes, labelled in each tool's usual way."""
    for name, header, join, label in (
        ("panel.fa", "r{} {}", ";", "{}__{}"),
        ("sintax.fa", "r{};tax={};", ",", "{}:{}"),
    ):
        lineages = (join.join(map(label.format, "dpcofg", gene.lineage)) for gene in genes)
        headers = (header.format(*numbered) for numbered in enumerate(lineages))
        records = zip(headers, (gene.bases for gene in genes), strict=True)
        (folder / name).write_text(fasta(dict(records)))


def write_reads(path, genes, length, random):
    def cut(bases):
        start = random.integers(len(bases) - length) if length else 0
        return bases[start:][:length]

    path.write_text(fasta({number: cut(gene.bases) for number, gene in enumerate(genes)}))


def with_errors(gene, random):
    """So that no two timed reads are the same."""
    letters = np.frombuffer(gene.bases.encode(), np.uint8).copy()
    letters[random.integers(letters.size, size=8)] = random.choice(list(b"ACGT"), 8)
    return gene._replace(bases=letters.tobytes().decode())


def seqbits_genera(gateway, panel, *options):
    arguments = "--panel", panel, "--no-report", "--threads", 1, "--force", "-o", "out", *options
    cost = run_seqbits(gateway, "classify", "reads.fa", *arguments)
    with Path(gateway.home, "out/reads.tsv").open() as stream:
        calls = csv.DictReader(stream, delimiter="\t")
        return [c["name"].replace(" ", "_") if c["rank"] == "genus" else "" for c in calls], cost


def sintax_genera(vsearch, folder):
    options = "--db sintax.fa --tabbedout calls.tsv --sintax_cutoff 0.8 --threads 1 --randseed 1"
    cost = measure([vsearch, "--sintax", "reads.fa", *options.split()], cwd=folder)
    lines = (folder / "calls.tsv").read_text().splitlines()
    return [line.split("\t")[-1].partition("g:")[2] for line in lines], cost


def shares(counts):
    known, absent = counts["known"], counts["absent"]
    return counts["right"] / known, counts["wrong"] / known, counts["named"] / absent


def count(counts, genes, genera, known):
    for gene, genus in zip(genes, genera, strict=True):
        if gene.lineage in known:
            outcome = ["known", "right" if genus == gene.genus else "wrong" if genus else "none"]
        else:
            outcome = ["absent", "named" if genus else "none"]
        for part in ("all", "other half")[: 2 - gene.was_tuned_on]:
            counts[part].update(outcome)


def show_accuracy(counts):
    table("Reads", "Genera", "Tool", "Right genus", "Wrong genus", "Absent genus given a name")
    for (length, tool), parts in counts.items():
        for part in ("all", "other half"):
            right, wrong, named = own = shares(parts[part])
            goal = {}
            if tool == "seqbits" and (length, "SINTAX") in counts:
                theirs = shares(counts[length, "SINTAX"][part])
                is_met = right >= theirs[0] and wrong <= theirs[1] and named <= theirs[2]
                goal = {"target": "no worse than SINTAX in any", "met": is_met}
            row(length, part, tool, *(f"{share:.1%}" for share in own), **goal)


def main():
    genes, vsearch = read_genes(), peer("vsearch", "VSEARCH")
    counts = defaultdict(lambda: defaultdict(Counter))
    with warm_gateway("classify") as gateway:
        folder = Path(gateway.home)
        for seed in SEEDS:
            random, panel = np.random.default_rng(seed), f"split{seed}"
            references, queries = split(genes, random)
            known = {gene.lineage for gene in references}
            write_panels(folder, references)
            run_seqbits(gateway, "panel", "add", panel, "panel.fa", "--model", "composition")
            for name, length in LENGTHS.items():
                write_reads(folder / "reads.fa", queries, length, random)
                for tool, options in TOOLS.items():
                    genera, _ = seqbits_genera(gateway, panel, *options)
                    count(counts[name, tool], queries, genera, known)
                if vsearch:
                    count(counts[name, "SINTAX"], queries, sintax_genera(vsearch, folder)[0], known)
        show_accuracy(counts)

        table(f"{TIMED_READS:,} reads", "seqbits, CPU s", "SINTAX, CPU s", "Ratio")
        reads = [
            with_errors(queries[n], random) for n in random.integers(len(queries), size=TIMED_READS)
        ]
        for name, length in LENGTHS.items():
            write_reads(folder / "reads.fa", reads, length, random)
            ours = seqbits_genera(gateway, panel)[1].cpu
            if not vsearch:
                row(name, f"{ours:.2f}")
                continue
            theirs = sintax_genera(vsearch, folder)[1].cpu
            figures = f"{ours:.2f}", f"{theirs:.1f}", f"{theirs / ours:.0f}"
            row(name, *figures, target="20", met=theirs >= 20 * ours)


if __name__ == "__main__":
    main()
