"""Kraken2 with its default settings, on the same genomes and taxonomy as a panel."""

import hashlib
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.cache import cached
from benchmarks.measuring import measure, peer
from seqbits.formats.sequences.reading import read_chunks
from seqbits.formats.taxonomy.lineages import parse_lineage
from seqbits.sequences.chunks import Chunk


def available():
    return peer("kraken2", "Kraken2") and shutil.which("kraken2-build")


def database(references, *, masking=True):
    """The folder of a database of references in FASTA files."""

    def fill(folder):
        add_library(folder, references, masking=masking)
        build(folder)
        shutil.rmtree(folder / "library")

    version = subprocess.check_output(["kraken2", "--version"])
    content = repr((version, masking, [(r.name, r.lineage) for r in references]))
    return cached(f"kraken2-{hashlib.sha256(content.encode()).hexdigest()[:16]}", fill)


def add_library(folder, references, *, masking=True):
    """Read and mask the genomes, which a rebuild need not repeat."""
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
            for place, bases in enumerate(Chunk.join(read_chunks(reference.sequences)).sequences()):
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


def build(folder):
    """Index the library afresh, and return the cost."""
    for earlier in [*folder.glob("*.k2d"), *folder.glob("*.map")]:
        earlier.unlink()
    return measure(["kraken2-build", "--db", folder, "--build"])


def classify(database, folder, *reads):
    """Write the per-read output and the report to a folder. Two files are pairs."""
    outputs = ["--output", folder / "kraken2.out", "--report", folder / "kraken2.report"]
    paired = ["--paired"] if len(reads) == 2 else []
    cost = measure(["kraken2", "--db", database, *outputs, *paired, *reads])
    if packed := [path for path in reads if path.suffix == ".gz"]:
        # Kraken2 starts gzip and never waits for it, so its own CPU time leaves that work out.
        return replace(cost, cpu=cost.cpu + measure(["gzip", "--test", *packed]).cpu)
    return cost


def taxids(database, reads):
    with tempfile.TemporaryDirectory() as folder:
        classify(database, Path(folder), reads)
        with Path(folder, "kraken2.out").open() as lines:
            return [int(line.split("\t")[2]) for line in lines]
