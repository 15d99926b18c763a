"""How often does a 16S gene get the right genus, and at what cost?

The panel is 5,181 labelled genes, less a fifth of their genera and 15% of the other genes. Those
are classified, whole and as 250 bases from a random place, in five such splits. Any genus given to
a gene of an absent genus is wrong. SINTAX runs at its usual cut-off of 0.8, and on one strand.

The Nanopore reads are 1,000 real ones of a mock community of eight genera, with about 11% errors.
Some are chimeras. A read's truth is the community's operon that minimap2 aligns it to best. The
panel is RDP 16, with and without those genera, and SINTAX searches both strands. For timing,
the reads are repeated five times.

seqbits's constants were fitted on half of the genera of each set, so the other half is also shown
apart. Each tool is timed once.
"""

import csv
import gzip
import subprocess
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
NANOPORE_TOOLS = TOOLS | {
    "seqbits, `--error-rate 0.11`": ("--error-rate", 0.11),
    "seqbits, `--confidence 0.8`": ("--confidence", 0.8),
}
GOLD, AMPLICONS = DATA / "classify/rRNA16S.gold.fasta.gz", DATA / "classify/amplicons"
RDP, NANOPORE = AMPLICONS / "rdp16.fa.gz", AMPLICONS / "zymo_nanopore.fq.gz"
TUNED_IN_MOCK = {"Bacillus", "Enterococcus", "Escherichia/Shigella", "Pseudomonas"}


class Gene(NamedTuple):
    lineage: tuple[str, ...]
    bases: str
    qualities: str = ""
    """Only the mock community's reads have them."""

    @property
    def genus(self):
        return self.lineage[-1]

    @property
    def was_tuned_on(self):
        if self.qualities:
            return self.genus in TUNED_IN_MOCK
        return zlib.crc32(self.genus.encode()) % 2 == 0


def read_genes(path=GOLD):
    return [
        Gene(
            tuple(name.strip().replace(" ", "_") for name in gene.lineage.strip(";").split(";")),
            b"".join(gene.sequences.values()).decode().upper(),
        )
        for gene in read_references(path)
    ]


def read_mock_community(rdp, minimap2):
    """The Nanopore reads, each with RDP's lineage for the genus of its best operon."""
    command = [minimap2, "-t1", "-cx", "map-ont", AMPLICONS / "zymo_operons.fa.gz", NANOPORE]
    paf = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    operons = {fields[0]: fields[5] for fields in map(str.split, reversed(paf))}
    lineages = {gene.genus.split("/")[0]: gene.lineage for gene in rdp}
    lines = gzip.decompress(NANOPORE.read_bytes()).decode().splitlines()
    return [
        Gene(lineages[operons[header[1:].split()[0]].split("_")[0]], bases, qualities)
        for header, bases, qualities in zip(lines[::4], lines[1::4], lines[3::4], strict=True)
    ]


def without_genera_of(reads, genes):
    lineages = {read.lineage for read in reads}
    return [gene for gene in genes if gene.lineage not in lineages]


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


def cut(gene, length, random):
    start = random.integers(len(gene.bases) - length) if length else 0
    return gene._replace(bases=gene.bases[start:][:length])


def write_reads(path, genes, length, random):
    path.write_text(fasta({n: cut(gene, length, random).bases for n, gene in enumerate(genes)}))


def with_errors(gene, random):
    """So that no two timed reads are the same."""
    letters = np.frombuffer(gene.bases.encode(), np.uint8).copy()
    letters[random.integers(letters.size, size=8)] = random.choice(list(b"ACGT"), 8)
    return gene._replace(bases=letters.tobytes().decode())


def seqbits_genera(gateway, panel, *options, reads="reads.fa"):
    arguments = "--panel", panel, "--no-report", "--threads", 1, "--force", "-o", "out", *options
    cost = run_seqbits(gateway, "classify", reads, *arguments)
    with Path(gateway.home, "out/reads.tsv").open() as stream:
        calls = csv.DictReader(stream, delimiter="\t")
        return [c["name"].replace(" ", "_") if c["rank"] == "genus" else "" for c in calls], cost


def sintax_genera(vsearch, folder, *more, reads="reads.fa"):
    options = "--db sintax.fa --tabbedout calls.tsv --sintax_cutoff 0.8 --threads 1 --randseed 1"
    cost = measure([vsearch, "--sintax", reads, *options.split(), *more], cwd=folder)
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
            if (length, tool) == ("Nanopore", "seqbits"):
                goal = {"target": "80% right, under 3% wrong", "met": right >= 0.8 and wrong < 0.03}
            row(length, part, tool, *(f"{share:.1%}" for share in own), **goal)


def add_panel(gateway, panel, references):
    write_panels(Path(gateway.home), references)
    run_seqbits(gateway, "panel", "add", panel, "panel.fa", "--model", "composition")
    return {gene.lineage for gene in references}


def time_both(gateway, panel, vsearch, *sintax_options, reads="reads.fa"):
    """The CPU seconds of seqbits, and of SINTAX if it is there."""
    ours = seqbits_genera(gateway, panel, reads=reads)[1].cpu
    folder = Path(gateway.home)
    return ours, vsearch and sintax_genera(vsearch, folder, *sintax_options, reads=reads)[1].cpu


def run_genes(gateway, vsearch, counts, times):
    genes, folder = read_genes(), Path(gateway.home)
    for seed in SEEDS:
        random, panel = np.random.default_rng(seed), f"split{seed}"
        references, queries = split(genes, random)
        known = add_panel(gateway, panel, references)
        for name, length in LENGTHS.items():
            write_reads(folder / "reads.fa", queries, length, random)
            for tool, options in TOOLS.items():
                genera, _ = seqbits_genera(gateway, panel, *options)
                count(counts[name, tool], queries, genera, known)
            if vsearch:
                count(counts[name, "SINTAX"], queries, sintax_genera(vsearch, folder)[0], known)
    reads = [
        with_errors(queries[n], random) for n in random.integers(len(queries), size=TIMED_READS)
    ]
    for name, length in LENGTHS.items():
        write_reads(folder / "reads.fa", reads, length, random)
        times[f"{TIMED_READS:,}, {name}"] = time_both(gateway, panel, vsearch)


def run_nanopore(gateway, vsearch, minimap2, counts, times):
    rdp, folder, both = read_genes(RDP), Path(gateway.home), ("--strand", "both")
    reads = read_mock_community(rdp, minimap2)
    for panel, references in ("rdp-less-mock", without_genera_of(reads, rdp)), ("rdp", rdp):
        known = add_panel(gateway, panel, references)
        for tool, options in NANOPORE_TOOLS.items():
            genera, _ = seqbits_genera(gateway, panel, *options, reads=NANOPORE)
            count(counts["Nanopore", tool], reads, genera, known)
        if vsearch:
            genera, _ = sintax_genera(vsearch, folder, *both, reads=NANOPORE)
            count(counts["Nanopore", "SINTAX"], reads, genera, known)
    (folder / "reads.fq").write_bytes(5 * gzip.decompress(NANOPORE.read_bytes()))
    name = f"{5 * len(reads):,}, Nanopore"
    times[name] = time_both(gateway, "rdp", vsearch, *both, reads="reads.fq")


def main():
    vsearch, minimap2 = peer("vsearch", "VSEARCH"), peer("minimap2")
    counts, times = defaultdict(lambda: defaultdict(Counter)), {}
    with warm_gateway("classify") as gateway:
        run_genes(gateway, vsearch, counts, times)
        if minimap2:
            run_nanopore(gateway, vsearch, minimap2, counts, times)
    show_accuracy(counts)
    table("Reads", "seqbits, CPU s", "SINTAX, CPU s", "Ratio")
    for name, (ours, theirs) in times.items():
        if theirs:
            figures = f"{ours:.2f}", f"{theirs:.1f}", f"{theirs / ours:.0f}"
            row(name, *figures, target="20", met=theirs >= 20 * ours)
        else:
            row(name, f"{ours:.2f}")


if __name__ == "__main__":
    main()
