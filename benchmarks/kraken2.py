"""Kraken2 with its default settings, on the same genomes and taxonomy as a panel."""

import shutil

from benchmarks.measuring import measure, peer
from seqbits.formats.sequences.reading import read_chunks
from seqbits.formats.taxonomy.lineages import parse_lineage
from seqbits.sequences.chunks import Records


def available():
    return peer("kraken2", "Kraken2") and shutil.which("kraken2-build")


def build(folder, references, *, masking=True):
    """Make a database of references in FASTA files. Returns the build's cost.

    Reading and masking the genomes is left out of it, as a rebuild need not repeat that.
    """
    taxa, numbers = {1: (1, "no rank", "root")}, {}
    (folder / "taxonomy").mkdir(parents=True)
    with (folder / "genomes.fa").open("wb") as library:
        for number, reference in enumerate(references):
            parent, lineage = 1, reference.lineage
            for rank, name, taxid in (
                parse_lineage(lineage) if isinstance(lineage, str) else lineage
            ):
                taxid = taxid or numbers.setdefault((parent, name), 2 + len(numbers))
                taxa[taxid] = parent, rank.replace("domain", "superkingdom"), name
                parent = taxid
            for place, bases in enumerate(
                Records.join(read_chunks(reference.sequences)).sequences()
            ):
                library.write(b">%d.%d|kraken:taxid|%d\n%s\n" % (number, place, parent, bases))
    nodes = (f"{taxid}\t|\t{parent}\t|\t{rank}\t|\n" for taxid, (parent, rank, _) in taxa.items())
    names = (
        f"{taxid}\t|\t{name}\t|\t\t|\tscientific name\t|\n" for taxid, (*_, name) in taxa.items()
    )
    (folder / "taxonomy/nodes.dmp").write_text("".join(nodes))
    (folder / "taxonomy/names.dmp").write_text("".join(names))
    adding = "--add-to-library", folder / "genomes.fa", *["--no-masking"] * (not masking)
    measure(["kraken2-build", "--db", folder, *adding])
    (folder / "genomes.fa").unlink()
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
