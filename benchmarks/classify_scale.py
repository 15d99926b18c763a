"""How large can a panel be?

The panel has 10 Gb: 2,500 simulated species of 4 Mb, in genera of five that are 90% identical. The
reads are of new strains of 50 species. They are timed beside as many reads of real communities
against the 128 real genomes.
"""

import numpy as np
import psutil

from benchmarks import catalog
from benchmarks.classify_speed import classify, index_bytes
from benchmarks.measuring import row, table, warm_gateway
from seqbits.panels import NewReference

GENERA, SPECIES, LENGTH = 500, 5, 4_000_000
SAMPLED, READS = 50, 2_400_000


def changed(codes, share, random):
    codes, places = codes.copy(), random.integers(codes.size, size=int(share * codes.size))
    codes[places] = codes[places] + random.integers(1, 4, places.size, np.uint8) & 3
    return codes


def write_genera(folder, random):
    """The references, and reads of a new strain of some."""
    references, reads = [], []
    for genus in range(GENERA):
        ancestor = random.integers(4, size=LENGTH, dtype=np.uint8)
        for species in range(SPECIES):
            codes, path = changed(ancestor, 0.05, random), folder / f"{genus}.{species}.fa"
            path.write_bytes(b">chromosome\n" + catalog.as_letters(codes))
            references.append(
                NewReference(path.stem, path, f"d__Bacteria;g__G{genus};s__G{genus} s{species}")
            )
        if genus < SAMPLED:
            windows = np.lib.stride_tricks.sliding_window_view(changed(codes, 0.01, random), 150)
            reads.append(windows[random.integers(len(windows), size=READS // SAMPLED)])
    return references, random.permutation(np.concatenate(reads))


def main():
    random = np.random.default_rng(1)
    with warm_gateway("classify", memory_budget="16GB") as gateway, gateway.client() as client:
        references, reads = write_genera(gateway.home, random)
        service = psutil.Process(gateway.services["classify"].process.pid)
        client.add_to_panel("large", references)
        for reference in references:
            reference.sequences.unlink()
        fastq = gateway.home / "reads.fq"
        built = classify(gateway, catalog.write_fastq(fastq, reads[:1000]), "large", "--no-report")
        size = index_bytes(gateway)
        large = classify(gateway, catalog.write_fastq(fastq, reads), "large", "--no-report")
        verdicts = (gateway.home / "out/abundance.tsv").read_text().count("\tpresent\t")
        memory = max(built.server_memory, large.server_memory, service.memory_info().rss)

        client.add_to_panel("real", [genome.reference for genome in catalog.genomes("panel")])
        client.describe_panel("real")
        pools = catalog.strains(), catalog.strangers()
        parts = [
            catalog.sequenced(catalog.community(random, READS // 3, *pools), random)
            for _ in range(3)
        ]
        real = classify(
            gateway,
            catalog.write_fastq(fastq, np.concatenate(parts, axis=1)[0]),
            "real",
            "--no-report",
        )

    table("", "seqbits")
    row("Building the index", f"{built.cpu:.0f} CPU s, {size / 1e9:.1f} GB")
    row(
        "The service's peak memory, index included",
        f"{memory / 1e9:.1f} GB",
        target="16 GB",
        met=memory <= 16e9,
    )
    figure = f"{large.cpu:.1f} CPU s, against {real.cpu:.1f} s for 128 genomes"
    row("2.4 million reads", figure, target="half the speed", met=large.cpu <= 2 * real.cpu)
    row("Species found present", f"{verdicts} of {SAMPLED}")


if __name__ == "__main__" and catalog.available():
    main()
