"""Does classification stay fast with 1,000 genomes?

The simulated genomes have 2 Mb each, and come in genera of close relatives. The reads are of new
strains, so all of them are classified, against a third of the reads on 31 genomes.
"""

import time

import numpy as np

from benchmarks.classify_speed import READS, classify, index_bytes, mixed_reads, write_fastq
from benchmarks.measuring import row, table, warm_gateway
from seqbits.panels import NewReference
from tests.classify import real
from tests.classify.synthetic import LETTERS

GENERA, SPECIES, STRAINS = 50, 4, 5
LENGTH = 2_000_000
# From their ancestor: species are then 95% identical to each other, and strains 99%.
SPECIES_CHANGES, STRAIN_CHANGES = 0.025, 0.005


def changed(codes, share, random):
    codes, places = codes.copy(), random.integers(codes.size, size=int(share * codes.size))
    codes[places] = (codes[places] + random.integers(1, 4, places.size)) % 4
    return codes


def write_families(folder, random):
    """The references, and reads of a new strain of each species."""
    references, reads = [], []
    for genus in range(GENERA):
        ancestor = random.integers(4, size=LENGTH, dtype=np.uint8)
        for species in range(SPECIES):
            founder = changed(ancestor, SPECIES_CHANGES, random)
            *known, new = (
                LETTERS[changed(founder, STRAIN_CHANGES, random)].tobytes()
                for _ in range(STRAINS + 1)
            )
            for strain, bases in enumerate(known):
                path = folder / f"{genus}.{species}.{strain}.fa"
                path.write_bytes(b">chromosome\n" + bases)
                references.append(
                    NewReference(path.stem, path, f"d__Bacteria;g__G{genus};s__G{genus} s{species}")
                )
            reads += [
                new[start : start + 150] for start in random.integers(LENGTH - 150, size=2000)
            ]
    return references, reads


def main():
    with warm_gateway("classify") as gateway, gateway.client() as client:
        references, reads = write_families(gateway.home, np.random.default_rng(1))
        started = time.perf_counter()
        client.add_to_panel("families", references)
        stored = time.perf_counter()
        size = index_bytes(gateway, client, "families")
        times = f"{stored - started:.0f} s to store, {time.perf_counter() - stored:.0f} s to index"
        table("", "seqbits")
        row("Adding 1,000 genomes", f"{times}, {size / 1e9:.1f} GB")

        client.add_to_panel("lab", real.references())
        client.classify({}, "lab")
        fastq = gateway.home / "reads.fq"
        small = classify(gateway, write_fastq(fastq, mixed_reads(), READS), "lab", "--no-report")
        large = classify(gateway, write_fastq(fastq, reads, READS), "families", "--no-report")
        speed = small.cpu / large.cpu
        row("2 million reads against 31 genomes", f"{small.cpu:.1f} CPU s")
        figure = f"{large.cpu:.1f} CPU s"
        row("2 million reads against 1,000", figure, target="half the speed", met=speed >= 0.5)
        verdicts = [
            line.split("\t")[5]
            for line in (gateway.home / "out/abundance.tsv").read_text().splitlines()
        ]
        row("Species found present", f"{verdicts.count('present')} of {GENERA * SPECIES}")


if __name__ == "__main__":
    main()
