"""Does that accuracy hold on other genomes?

The panel and the other genomes swap roles. ART simulates the short reads and PBSIM the long ones,
as FASTQ. Both tools have their default settings. The figures are sensitivity and precision.
"""

from benchmarks import kraken2, simulators
from benchmarks.classify_accuracy import compare, rank_rows
from benchmarks.measuring import peer, table, warm_gateway
from seqbits.io.inputs import InputFile
from seqbits.panels import NewReference
from seqbits.taxa import MAIN_RANKS, Ancestor
from tests.classify import real, synthetic

READS = {
    "150-base reads": (simulators.illumina, {"length": 150, "reads": 3000}),
    "3 kb reads": (simulators.pacbio, {"length": 3000, "reads": 150}),
    "15 kb reads": (simulators.pacbio, {"length": 15_000, "reads": 50}),
}


def swapped_panel(sources):
    for row in synthetic.table(real.FOLDER / "truth.tsv"):
        if row["grade"] in real.SIMULATED:
            taxids = map(int, row["lineage_taxids"].split(";"))
            lineage = tuple(
                Ancestor(r, f"taxon {t}", t) for r, t in zip(MAIN_RANKS, taxids, strict=True)
            )
            yield NewReference(row["source"], InputFile.of(sources[row["source"]].genome), lineage)


def main():
    sources = real.sources()
    panel = list(swapped_panel(sources))
    held = {step.taxid for reference in panel for step in reference.lineage}
    queries = {
        source: "strain"
        if source.species in held
        else "species"
        if source.genus in held
        else "genus"
        for source in sources.values()
        if source.grade == "reference" and source.genome.stat().st_size > 100_000
    }
    with warm_gateway("classify") as gateway, gateway.client() as client:
        client.add_to_panel("lab", panel)
        database = kraken2.database(panel)
        reads = gateway.home / "reads.fq"
        table("Reads", "seqbits", "Kraken2")
        for what, (simulate, sizes) in READS.items():
            reads.write_text(
                "".join(
                    simulate(s.genome, f"{grade}|{s.name}", **sizes) for s, grade in queries.items()
                )
            )
            rank_rows(what, compare(client, database, reads), targets=(0, 0, 0))


if (
    __name__ == "__main__"
    and kraken2.available()
    and peer("art_illumina", "ART")
    and peer("pbsim", "PBSIM")
):
    main()
