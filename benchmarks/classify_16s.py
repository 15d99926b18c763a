"""How often does a 16S gene get the right genus?

The composition model is cross-validated in ten folds on 5,181 genes. A gene's genus is absent when
no gene of the other nine folds has it, so any genus that such a gene is given is wrong.
"""

from collections import Counter

import numpy as np

from benchmarks.measuring import row, table, warm_gateway
from seqbits.formats.references import read_references
from seqbits.parameters.classify import ClassifyParameters
from seqbits.parameters.panel import AddParameters
from tests.classify import real

FOLDS = 10
TARGETS = {"full length": 93, "250 bases": 86}
CONFIDENCES = (None, 0.9)


def queries(genes, random):
    whole = [gene.sequences[gene.name] for gene in genes]
    starts = [random.integers(len(bases) - 250) for bases in whole]
    cut = [bases[start : start + 250] for bases, start in zip(whole, starts, strict=True)]
    return {"full length": whole, "250 bases": cut}


def count_fold(client, panel, held_out, known, random):
    counts = Counter()
    for length, reads in queries(held_out, random).items():
        for confidence in CONFIDENCES:
            parameters = ClassifyParameters(panel=panel, confidence=confidence)
            result = client.classify({str(n): read for n, read in enumerate(reads)}, parameters)
            for gene, taxid in zip(held_out, result.calls.taxids, strict=True):
                taxon, kind = result.taxa[taxid], "known" if gene.lineage in known else "novel"
                counts[length, confidence, kind] += 1
                counts[length, confidence, kind, "called"] += taxon.rank == "genus"
                counts[length, confidence, kind, "right"] += (
                    taxon.rank == "genus" and gene.lineage.endswith(f"; {taxon.name}")
                )
        shuffled = {
            str(n): random.permutation(np.frombuffer(read, np.uint8)).tobytes()
            for n, read in enumerate(reads)
        }
        counts["shuffled"] += len(shuffled)
        counts["shuffled classified"] += client.classify(shuffled, panel).classified
    return counts


def main():
    genes, random = (
        list(read_references(real.FOLDER / "rRNA16S.gold.fasta.gz")),
        np.random.default_rng(1),
    )
    folds, counts = random.permutation(len(genes)) % FOLDS, Counter()
    with warm_gateway("classify") as gateway, gateway.client() as client:
        for fold in range(FOLDS):
            training, held_out = (
                [genes[n] for n in np.flatnonzero(side)] for side in (folds != fold, folds == fold)
            )
            client.add_to_panel(f"fold{fold}", training, AddParameters(model="composition"))
            counts += count_fold(
                client, f"fold{fold}", held_out, {g.lineage for g in training}, random
            )
    table("Reads", "Right genus", "Precision", "Given a genus though theirs is absent")
    for confidence in CONFIDENCES:
        for length, target in TARGETS.items():
            known, novel = (length, confidence, "known"), (length, confidence, "novel")
            right = 100 * counts[*known, "right"] / counts[known]
            precision = counts[*known, "right"] / counts[*known, "called"]
            absent = counts[*novel, "called"] / counts[novel]
            figures = f"{right:.1f}%", f"{precision:.1%}", f"{absent:.0%}"
            goal = {} if confidence else {"target": f"{target}%", "met": right >= target}
            row(f"{length}, confidence {confidence or 'default'}", *figures, **goal)
    classified = counts["shuffled classified"]
    row(
        "shuffled",
        "",
        "",
        f"{classified} of {counts['shuffled']:,}",
        target="0",
        met=not classified,
    )


if __name__ == "__main__":
    main()
