"""Is an isolate's species found, and how far is it from its reference?

The panel has 128 real genomes, with many sister species. ART and PBSIM sequence 71 other strains of
those species and 43 strangers, and no option is given. A strain is right if its species is
`present` and no other is; species within 95% of each other count as one. The true identity is that
of `compare`, for the genomes over 90%. Each genus is judged with constants that were fitted without
it, on reads that the fit did not use.
"""

import numpy as np

from benchmarks import catalog, judging, sequencing
from benchmarks.measuring import row, table

UNUSED_BY_THE_FIT = 40_000


def short(count, length=150):
    skip = UNUSED_BY_THE_FIT * (length == 150)
    return lambda genome: sequencing.illumina({genome: count}, length=length, skip=skip).batches()


def long(count, accuracy):
    return lambda genome: [sequencing.long_reads(genome, count, accuracy=accuracy)]


SAMPLES = {
    "30 reads": short(30),
    "200 reads": short(200),
    "3,000 reads": short(3_000),
    "20,000 reads": short(20_000),
    "3,000 reads of 50 bases": short(3_000, 50),
    "200 reads of 8 kb, 95% accurate": long(200, 0.95),
    "200 reads of 8 kb, 88% accurate": long(200, 0.88),
}


def main():
    strains, strangers = catalog.strains(), catalog.strangers()
    table(
        "Sample",
        "Strains right",
        "Strangers that make anything present",
        "Mean error of the identity",
        "Intervals that hold it",
    )
    for name, reads in SAMPLES.items():
        results = {genome: judging.judged(reads(genome), genome) for genome in strains + strangers}
        wrong = [
            g for g in strains if judging.present(results[g]) != {judging.complexes()[g.nearest]}
        ]
        false = [genome for genome in strangers if judging.present(results[genome])]
        print(
            "  wrong",
            [(g.nearest, g.ani) for g in wrong],
            "false",
            [(g.nearest, g.ani) for g in false],
        )
        measured = [
            (truth, found)
            for genome, rows in results.items()
            if (truth := judging.true_identities().get(genome.accession))
            and (found := rows[genome.nearest]).identity
        ]
        error = np.mean([abs(truth - found.identity) for truth, found in measured])
        held = np.mean(
            [found.identity_low <= truth <= found.identity_high for truth, found in measured]
        )
        right = len(strains) - len(wrong)
        row(
            *(name, f"{right} of {len(strains)}", f"{len(false)} of {len(strangers)}"),
            *(f"{100 * error:.2f} points", f"{held:.0%}"),
            target="95% from 200 reads; under 1%; 90%",
            met=(right >= 0.95 * len(strains) or name == "30 reads") and not false and held >= 0.9,
        )


if __name__ == "__main__" and catalog.available():
    main()
