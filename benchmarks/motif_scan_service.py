"""How fast is a whole scan?

*S. pombe* is scanned for 879 motifs at p < 0.00001, against a uniform background. The figures are
CPU seconds. seqbits goes from file to files, with its report. The peers get their sequence prepared
in memory, and write nothing.
"""

import json
from functools import partial

from benchmarks.measuring import (
    DATA,
    RACE_COLUMNS,
    cpu_seconds,
    medians,
    python_peer,
    race_row,
    row,
    run_seqbits,
    table,
    warm_gateway,
)
from benchmarks.motif_peers import DISTRIBUTIONS, PEERS
from seqbits.formats.motifs import read_motifs
from seqbits.formats.sequences.reading import read_chunks

LIBRARY = DATA / "motif/jaspar2024_vertebrates.jaspar"
PVALUE = 1e-5
POMBE = sorted(DATA.glob("profile/pombe_I*.fa.gz"))


def scan(gateway, pvalue):
    """The background is the one that the peers use."""
    options = ["--pvalue", pvalue, "--background", "uniform", "-o", "scan", "--force"]
    return run_seqbits(gateway, "motif", "scan", LIBRARY, *POMBE, *options)


def last_hits(gateway):
    return json.loads((gateway.home / "scan/result.json").read_text())["summary"]["hits"]


def main():
    for distribution in DISTRIBUTIONS:
        python_peer(distribution)
    motifs, bases = read_motifs(LIBRARY), b"".join(chunk.bases for chunk in read_chunks(POMBE))
    peers = (partial(cpu_seconds, prepare(motifs, bases, PVALUE)) for prepare in PEERS.values())
    with warm_gateway("motif") as gateway:
        ours, *theirs = medians(partial(scan, gateway, PVALUE), *peers)
        some, some_hits = scan(gateway, 5e-5), last_hits(gateway)
        [many], many_hits = medians(partial(scan, gateway, 4e-4)), last_hits(gateway)

    table(*RACE_COLUMNS)
    seconds = dict(zip(PEERS, theirs, strict=True))
    race_row(f"Scan *S. pombe* for {len(motifs)} motifs", ours.cpu, seconds, {"lightmotif": 6})
    row(
        f"The service's peak memory with {many_hits:,} hits, against {some_hits:,}",
        f"{many.server_memory / 1e6:.0f} MB, against {some.server_memory / 1e6:.0f} MB",
        target="flat",
        met=many.server_memory < 1.2 * some.server_memory,
    )
    row(f"CPU, with {many_hits:,} hits", f"{many.cpu:.1f} s")


if __name__ == "__main__":
    main()
