"""How fast is a whole scan?

*S. pombe* is scanned for 879 motifs against a uniform background. seqbits goes from file to files,
with its report. The peers get their sequence prepared in memory, and write nothing.
"""

import json
from pathlib import Path

from benchmarks.measuring import (
    DATA,
    cpu_seconds,
    python_peer,
    row,
    run_seqbits,
    table,
    warm_gateway,
)
from benchmarks.motif_peers import DISTRIBUTIONS, PEERS
from seqbits.formats.motifs import read_motifs
from seqbits.formats.sequences.reading import read_chunks

LIBRARY = DATA / "motif/jaspar2024_vertebrates.jaspar"
POMBE = sorted(DATA.glob("profile/pombe_I*.fa.gz"))


def scan(gateway, pvalue):
    """The cost and the number of hits. The background is the one that the peers use."""
    options = ["--pvalue", pvalue, "--background", "uniform", "-o", "scan", "--force"]
    cost = run_seqbits(gateway, "motif", "scan", LIBRARY, *POMBE, *options)
    return cost, json.loads(Path(gateway.home, "scan/result.json").read_text())["summary"]["hits"]


def main():
    with warm_gateway("motif") as gateway:
        usual, hits = min((scan(gateway, 1e-5) for _ in range(3)), key=lambda run: run[0].cpu)
        (some, some_hits), (many, many_hits) = scan(gateway, 5e-5), scan(gateway, 4e-4)

    motifs, bases = read_motifs(LIBRARY), b"".join(chunk.bases for chunk in read_chunks(POMBE))
    seconds = {
        name: cpu_seconds(prepare(motifs, bases, 1e-5), repeats=1)
        for name, prepare in PEERS.items()
    }
    fastest = min(seconds, key=seconds.get)
    share = usual.cpu / seconds[fastest]
    for distribution in DISTRIBUTIONS:
        python_peer(distribution)
    table("", "seqbits", "The fastest peer")
    row(
        f"CPU, with {hits:,} hits",
        f"{usual.cpu:.2f} s ({share:.2f}×)",
        f"{fastest} {seconds[fastest]:.2f} s",
        target=f"a sixth of lightmotif's {seconds['lightmotif']:.2f} s",
        met=6 * usual.cpu <= seconds["lightmotif"],
    )
    row(
        f"The service's peak memory with {many_hits:,} hits, against {some_hits:,}",
        f"{many.server_memory / 1e6:.0f} MB, against {some.server_memory / 1e6:.0f} MB",
        target="flat",
        met=many.server_memory < 1.2 * some.server_memory,
    )
    row(f"CPU, with {many_hits:,} hits", f"{many.cpu:.1f} s")


if __name__ == "__main__":
    main()
