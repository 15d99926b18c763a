"""Kraken2 with its default settings, on the same genomes and taxonomy as a panel."""

import gzip
import shutil

from benchmarks.measuring import measure, peer


def available():
    return peer("kraken2", "Kraken2") and shutil.which("kraken2-build")


def build(folder, references):
    """Make a database of references that have lineages from a taxdump. Returns the build's cost.

    Reading and masking the genomes is left out of it, as a rebuild need not repeat that.
    """
    taxa = {1: (1, "no rank", "root")}
    (folder / "taxonomy").mkdir(parents=True)
    with (folder / "genomes.fa").open("wb") as library:
        for number, reference in enumerate(references):
            parent = 1
            for rank, name, taxid in reference.lineage:
                taxa[taxid] = parent, rank.replace("domain", "superkingdom"), name
                parent = taxid
            with gzip.open(reference.sequences.path) as genome:
                for place, line in enumerate(genome):
                    header = f">{number}.{place}|kraken:taxid|{parent}\n".encode()
                    library.write(header if line.startswith(b">") else line)
    nodes = (f"{taxid}\t|\t{parent}\t|\t{rank}\t|\n" for taxid, (parent, rank, _) in taxa.items())
    names = (
        f"{taxid}\t|\t{name}\t|\t\t|\tscientific name\t|\n" for taxid, (*_, name) in taxa.items()
    )
    (folder / "taxonomy/nodes.dmp").write_text("".join(nodes))
    (folder / "taxonomy/names.dmp").write_text("".join(names))
    measure(["kraken2-build", "--db", folder, "--add-to-library", folder / "genomes.fa"])
    cost = measure(["kraken2-build", "--db", folder, "--build"])
    shutil.rmtree(folder / "library")
    return cost


def classify(folder, *reads):
    """Write the per-read output and the report. Two files are pairs. Returns the cost."""
    outputs = ["--output", folder / "output", "--report", folder / "report"]
    paired = ["--paired"] if len(reads) == 2 else []
    return measure(["kraken2", "--db", folder, *outputs, *paired, *reads])


def taxids(folder, reads):
    classify(folder, reads)
    with (folder / "output").open() as lines:
        return [int(line.split("\t")[2]) for line in lines]
