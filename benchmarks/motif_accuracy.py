"""Are scans and comparisons right?

Hits are checked against scoring every window in full. Fur is a bacterial regulator, so it should
have sites in *E. coli* and none in *S. pombe*. memelite implements Tomtom's method of comparison.
"""

from functools import partial

import numba
import numpy as np

from benchmarks.measuring import DATA, cpu_seconds, medians, python_peer, row, table, warm_gateway
from seqbits.formats.motifs import read_motifs
from seqbits.formats.sequences.reading import read_chunks
from seqbits.parameters.motif import ScanParameters
from seqbits_common.jit.encoding import UNKNOWN, encode
from seqbits_motif.compare.comparison import MotifLibrary
from tests.motif import twins

COLI = DATA / "motif/ecoli536.fa.gz"
PVALUE = 1e-4


@numba.njit
def windows_scoring(codes, matrix, threshold):
    """Start and score, by scoring every window in full."""
    hits = []
    for start in range(codes.size - len(matrix) + 1):
        score = 0
        for column in range(len(matrix)):
            score += matrix[column, codes[start + column]]
        if score >= threshold:
            hits.append((start, score))
    return hits


def brute_force(motifs, codes, background):
    for number, motif in enumerate(motifs):
        columns = twins.score_matrix(motif, background)
        pvalues = twins.convolved_pvalues(columns, background)
        threshold = min((score for score, p in pvalues.items() if p <= PVALUE), default=10**6)
        forward = np.array([list(column.values()) for column in columns])
        for reverse, matrix in enumerate((forward, forward[::-1, ::-1])):
            with_unknown = np.insert(matrix, UNKNOWN, -(10**6), axis=1).copy()
            for start, score in windows_scoring(codes, with_unknown, threshold):
                yield start, number, reverse, score


def hits_of_a_library(client, motifs):
    scan = client.scan_motifs(motifs, COLI, ScanParameters(pvalue=PVALUE))
    hits = scan.hits()
    columns = (hits.starts, hits.motifs, hits.reverse, np.rint(hits.scores * 100))
    found = list(zip(*(column.tolist() for column in columns), strict=True))
    codes = encode(b"".join(chunk.bases for chunk in read_chunks(COLI)))
    expected = sorted(brute_force(motifs, codes, scan.background))
    row(
        "Hits of 100 motifs in E. coli",
        f"{len(found):,}",
        f"brute force {len(expected):,}",
        target="the same hits and scores",
        met=found == expected,
    )


def fur(client):
    motif = DATA / "motif/Fur_regulondb2025.meme"
    pombe = sorted(DATA.glob("profile/pombe_I*.fa.gz"))
    for what, genome, background, target, wanted in (
        ("E. coli", COLI, "input", "over 100", lambda sites: sites > 100),
        ("S. pombe", pombe, "input", "0", lambda sites: sites == 0),
        ("S. pombe, against a uniform background", pombe, "uniform", "", lambda _: None),
    ):
        totals = client.scan_motifs(motif, genome, background=background).totals
        sites, hits, expected = totals.significant_hits[0], totals.hits[0], totals.expected_hits[0]
        figure = f"{sites:,} (of {hits:,} hits; {expected:,.0f} expected)"
        row(f"Fur sites at q < 0.05 in {what}", figure, target=target, met=wanted(sites))


def ranks_of_random_sequences(client, library):
    rng = np.random.default_rng(1)
    sequences = {str(number): twins.random_bases(rng, 200) for number in range(10_000)}
    scan = client.scan_motifs(library, sequences, ScanParameters(rank=True, pvalue=1e-8))
    share = (scan.ranks.log10_pvalues < -2).mean()
    what = "Random sequences that 879 motifs rank at p < 0.01"
    row(what, f"{share:.2%}", target="at most 1%", met=share <= 0.01)


def comparison(queries, library):
    """Each query's nearest other motif, here and by another implementation of Tomtom's method."""
    from memelite import tomtom

    def ours():
        targets = MotifLibrary(library)
        return [targets.compare(query, qvalue=1)["target"] for query in queries]

    def theirs(**options):
        matrices = ([motif.frequencies.T for motif in motifs] for motifs in (queries, library))
        return np.argsort(tomtom(*matrices, n_jobs=1, **options)[0], axis=1, kind="stable")

    def others(query, targets):
        return [target for target in targets if library[target].id != query.id]

    agreed = sum(
        others(query, mine)[0] in others(query, rivals)[:3]
        for query, mine, rivals in zip(queries, ours(), theirs(), strict=True)
    )
    row("Nearest other motif is among memelite's nearest three", f"{agreed} of {len(queries)}")
    # By default memelite merges library columns that are nearly alike, which we do not.
    contestants = ours, partial(theirs, n_target_bins=None), theirs
    cpu, exact, merged = medians(*(partial(cpu_seconds, compare) for compare in contestants))
    row(
        "Comparing 100 motifs with 879, CPU",
        f"{cpu:.3f} s",
        f"memelite {exact:.3f} s, or {merged:.3f} s with its approximation",
    )


def main():
    python_peer("memelite")
    table("", "seqbits", "Compared with")
    hundred = read_motifs(DATA / "motif/jaspar2024_100.jaspar")
    library = read_motifs(DATA / "motif/jaspar2024_vertebrates.jaspar")
    with warm_gateway("motif") as gateway, gateway.client() as client:
        hits_of_a_library(client, hundred)
        fur(client)
        ranks_of_random_sequences(client, library)
    comparison(hundred, library)


if __name__ == "__main__":
    main()
