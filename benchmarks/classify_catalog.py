"""Does it stay fast with many close relatives?

The reads are three communities of real genomes, and nearly all resemble several of the panel's.
The first panel has 128 species, many of them sisters. The second has 544 genomes, with up to 90
strains of a species. Kraken2's databases are built without masking, which saves it time.
"""

import numpy as np

from benchmarks import catalog, kraken2
from benchmarks.classify_speed import classify, cpu_row, on_cores, size_row
from benchmarks.measuring import row, run_seqbits, table, warm_gateway


def main():
    random = np.random.default_rng(1)
    pools = catalog.strains(), catalog.strangers()
    communities = [
        catalog.sequenced(catalog.community(random, 800_000, *pools), random) for _ in range(3)
    ]
    panels = {"128": catalog.genomes("panel"), "544": catalog.genomes("panel", "query", "extra")}
    with warm_gateway("classify") as gateway, gateway.client() as client:
        reads = catalog.write_fastq(
            gateway.home / "reads.fq", np.concatenate(communities, axis=1)[0]
        )
        table("", "seqbits", "Kraken2", "Lead")
        for (name, genomes), lead in zip(panels.items(), (4, 3), strict=True):
            references = [genome.reference for genome in genomes]
            client.add_to_panel(name, references)
            kraken2.build(database := gateway.home / f"kraken2-{name}", references, masking=False)
            size_row(f"Index of {name} genomes", gateway, client, name, database)
            with on_cores(gateway, 1):
                theirs = kraken2.classify(database, reads)
                ours = classify(gateway, reads, name, "--no-report", "--threads", 1)
            cpu_row(f"2.4 million reads against {name} genomes", ours.cpu, theirs.cpu, lead)
            if name == "128":
                new = catalog.strangers()[0]
                lineage = "--lineage", new.reference.lineage
                added = run_seqbits(gateway, "panel", "add", name, new.path, *lineage)
                few = catalog.write_fastq(gateway.home / "few.fq", communities[0][0, :1000])
                used = classify(gateway, few, name, "--no-report")
                row("Adding a genome to those, and the first use", f"{added.cpu + used.cpu:.1f} s")


if __name__ == "__main__" and kraken2.available() and catalog.available():
    main()
