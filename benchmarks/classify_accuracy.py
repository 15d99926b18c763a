"""How accurately are reads classified?

Both tools have the same 31 genomes and their default settings, so neither is told the reads' error
rate. The files are FASTA, with no qualities. Pairs of figures are sensitivity and precision. The
simulated reads come from those genomes and from 23 others, which range from new strains to distant
organisms.
"""

from benchmarks import kraken2
from benchmarks.measuring import row, table, warm_gateway
from tests.classify import real

# The least lead over Kraken2 in species sensitivity, in genus sensitivity, and in precision.
TARGETS = {
    "simulated_short": (0, 5, 0),
    "simulated_long": (0, 3, -0.1),
    "real_hiseq": (0, 0, -0.5),
    "real_nanopore": (0, 0, -0.5),
}
FOREIGN = {"far": "reads of distant organisms", "random": "random reads", "host": "host reads"}


def compare(client, database, reads):
    """Our score and Kraken2's."""
    result = client.classify(reads, "lab")
    calls = result.calls.taxids.tolist(), kraken2.taxids(database, reads)
    return [real.score(result, result.calls.names, taxids) for taxids in calls]


def rank_rows(what, scores, targets=None):
    for place, rank in enumerate(("species", "genus")):
        ours, theirs = (
            [getattr(s, f"{rank}_{n}") for n in ("sensitivity", "precision")] for s in scores
        )
        figures = "{:.1f}% / {:.2f}%".format(*ours), "{:.1f}% / {:.2f}%".format(*theirs)
        if targets is None:
            row(f"{what}, {rank}", *figures)
            continue
        leads = targets[place], targets[2]
        met = all(a >= b + lead for a, b, lead in zip(ours, theirs, leads, strict=True))
        row(f"{what}, {rank}", *figures, target="{:+g} / {:+g} points".format(*leads), met=met)


def false_call_rows(client, ours, theirs):
    for grade, most in (("far", theirs["far"]), ("random", 0.01), ("host", 0.01)):
        figures = f"{ours[grade]:.3f}%", f"{theirs[grade]:.3f}%"
        row(
            f"short {FOREIGN[grade]} given a genus",
            *figures,
            target=f"≤ {most:.3f}%",
            met=ours[grade] <= most,
        )
    far = {
        name: read
        for source, reads in real.reads_by_source(real.reads_file("simulated_short"))
        for name, read in reads.items()
        if source.grade == "far"
    }
    shares = []
    for number, reference in enumerate(real.references()):
        client.add_to_panel(f"alone{number}", [reference])
        shares.append(100 * client.classify(far, f"alone{number}").classified / len(far))
    what = "the distant reads classified by a panel of one genome, worst of 31"
    row(what, f"{max(shares):.3f}%", target="≤ 0.3%", met=max(shares) <= 0.3)


def main():
    with warm_gateway("classify") as gateway, gateway.client() as client:
        client.add_to_panel("lab", real.references())
        database = kraken2.database(real.references())
        scores = {}
        table("Reads", "seqbits", "Kraken2")
        for name, targets in TARGETS.items():
            scores[name] = compare(client, database, real.reads_file(name))
            rank_rows(name, scores[name], targets)
        false_call_rows(client, *(score.genus_called for score in scores["simulated_short"]))


if __name__ == "__main__" and kraken2.available():
    main()
