"""How fast is the scan itself?

Each tool scans both strands of *E. coli* at p < 0.0001, in memory and on one core, thresholds
included. Speed is motifs times megabases in a CPU second, so higher is better.
"""

from contextlib import closing
from functools import partial

from benchmarks.measuring import DATA, cpu_seconds, medians, python_peer, row, table
from benchmarks.motif_peers import DISTRIBUTIONS, PEERS
from seqbits.formats.motifs import read_motifs
from seqbits.formats.sequences.reading import read_chunks
from seqbits.hosting.parts import reuse_freed_memory
from seqbits.parameters.motif import ScanParameters
from seqbits_common.serving.admission.work import Work
from seqbits_motif.matrices.background import UNIFORM
from seqbits_motif.scan.scanning import Scan

PVALUE = 1e-4
PEAKS, PEAK_LENGTH = 100_000, 100


def scan(motifs, chunks):
    with closing(Work(threads=1)) as work:
        running = Scan(motifs, UNIFORM, ScanParameters(pvalue=PVALUE), work)
        return sum(found.columns["starts"].size for found in running.run(chunks))


def against_peers(what, motifs, chunks, target):
    bases = b"".join(chunk.bases for chunk in chunks)
    amount = len(motifs) * len(bases) / 1e6
    scanners = {"seqbits": partial(scan, motifs, chunks)}
    scanners |= {name: prepare(motifs, bases, PVALUE) for name, prepare in PEERS.items()}
    for name, scanner in scanners.items():
        print(f"  {name}: {scanner():,} hits")
    seconds = medians(*(partial(cpu_seconds, scanner) for scanner in scanners.values()))
    speeds = {name: amount / cpu for name, cpu in zip(scanners, seconds, strict=True)}
    ours = speeds.pop("seqbits")
    fastest = max(speeds, key=speeds.get)
    ratio = ours / speeds[fastest]
    row(
        what,
        f"{ours:,.0f} ({ratio:.1f}×)",
        f"{fastest} {speeds[fastest]:,.0f}",
        target=f"{target}×",
        met=ratio >= target,
    )


def short_records(motifs, chunks):
    bases = (b"".join(chunk.bases for chunk in chunks) * 3)[: PEAKS * PEAK_LENGTH]
    peaks = {str(i): bases[i * PEAK_LENGTH : (i + 1) * PEAK_LENGTH] for i in range(PEAKS)}
    whole, cut = list(read_chunks({"whole": bases})), list(read_chunks(peaks))
    long, short = medians(*(partial(cpu_seconds, partial(scan, motifs, c)) for c in (whole, cut)))
    row(f"100 motifs in {PEAKS:,} peaks", f"{short / long:.2f} times the CPU of one long record")


def main():
    # As the service does. The peers run in this process, and so get the same.
    reuse_freed_memory()
    for distribution in DISTRIBUTIONS:
        python_peer(distribution)
    table("Scanning for", "seqbits", "The fastest peer")
    chunks = list(read_chunks(DATA / "motif/ecoli536.fa.gz"))
    library = read_motifs(DATA / "motif/jaspar2024_100.jaspar")
    against_peers("100 motifs", library, chunks, target=8)
    against_peers(f"one motif, {library[0].name}", library[:1], chunks, target=1)
    against_peers(
        "one wide motif, Fur", read_motifs(DATA / "motif/Fur_regulondb2025.meme"), chunks, target=1
    )
    short_records(library, chunks)


if __name__ == "__main__":
    main()
