"""What does a whole scan cost, through a warm gateway to files, and does memory stay flat?"""

import json
from pathlib import Path

from benchmarks.measuring import DATA, cpu_seconds, row, run_seqbits, warm_gateway
from benchmarks.motif_peers import PEERS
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
    row(
        f"879 motifs over S. pombe to files and report ({hits:,} hits), CPU of client and servers",
        f"{usual.cpu:.2f} s ({share:.2f}×)",
        f"{fastest} {seconds[fastest]:.2f} s, in memory",
        target="0.5×",
        met=share <= 0.5,
    )
    row(
        f"The service's peak memory with {many_hits:,} hits, against {some_hits:,}",
        f"{many.server_memory / 1e6:.0f} MB, against {some.server_memory / 1e6:.0f} MB",
        target="flat",
        met=many.server_memory < 1.2 * some.server_memory,
    )
    row(f"The same scan with {many_hits:,} hits, CPU of client and servers", f"{many.cpu:.1f} s")


if __name__ == "__main__":
    main()
