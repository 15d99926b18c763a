"""FASTQ from ART and pbsim. Single reads are named `PREFIX|NUMBER`."""

import shutil
import tempfile
from pathlib import Path

from xopen import xopen

from benchmarks.cache import cached
from benchmarks.measuring import measure
from seqbits.formats.sequences.reading import read_chunks

_ART_MACHINES = {36: "GA1", 50: "HS20", 75: "HS20", 150: "HS25"}


def illumina(genome, prefix, *, length, reads):
    options = ["-ss", _ART_MACHINES[length], "-l", length, "-c", reads, "-rs", 1, "-na"]
    return _simulate(
        genome, prefix, lambda _: ["art_illumina", *options, "-i", "in.fa", "-o", "out"], "out.fq"
    )


def art(genome, length, reads, seed, *, paired):
    """The FASTQ of each mate."""
    options = ["-ss", _ART_MACHINES[length], "-l", length, "-c", reads, "-rs", seed, "-na"]
    with tempfile.TemporaryDirectory() as folder:
        _write_joined(genome, Path(folder, "in.fa"))
        pairing = ["-p", "-m", 350, "-s", 50] * paired
        measure(["art_illumina", *options, *pairing, "-i", "in.fa", "-o", "R"], cwd=folder)
        return [path.read_bytes() for path in sorted(Path(folder).glob("R*.fq"))]


def illumina_pairs(genome, pairs):
    """Two gzipped files, with 150 bases from each end of fragments of about 350."""

    def fill(folder):
        options = ["-ss", _ART_MACHINES[150], "-l", 150, "-p", "-m", 350, "-s", 50, "-c", pairs]
        _write_joined(genome, folder / "in.fa")
        measure(["art_illumina", *options, "-rs", 1, "-na", "-i", "in.fa", "-o", "R"], cwd=folder)
        for plain in sorted(folder.glob("R?.fq")):
            with plain.open("rb") as source, xopen(f"{plain}.gz", "wb") as packed:
                shutil.copyfileobj(source, packed)
            plain.unlink()

    return sorted(cached(f"art-{genome.stem}-{pairs}", fill).glob("R?.fq.gz"))


def pacbio(genome, prefix, *, length, reads, accuracy=0.88, errors="10:60:30"):
    """Long reads whose accuracy varies. `errors` weighs substitutions, insertions and deletions."""
    model = Path(shutil.which("pbsim")).parents[1] / "share/pbsim/models/model_qc_clr"
    options = ["--model_qc", model, "--accuracy-mean", accuracy, "--accuracy-sd", 0.02]
    options += ["--difference-ratio", errors, "--seed", 1]
    lengths = ["--length-mean", length, "--length-sd", length // 2, "--length-max", 5 * length]

    def command(size):
        return [
            "pbsim",
            *options,
            *lengths,
            "--depth",
            reads * length / size,
            "--prefix",
            "out",
            "in.fa",
        ]

    return _simulate(genome, prefix, command, "out_0001.fastq")


def _write_joined(genome, path):
    """The contigs as one record, as both programs simulate each record. Returns its length."""
    bases = b"".join(chunk.bases for chunk in read_chunks(genome))
    lines = [bases[start : start + 80] for start in range(0, len(bases), 80)]
    path.write_bytes(b"\n".join([b">genome", *lines, b""]))
    return len(bases)


def _simulate(genome, prefix, command, output):
    with tempfile.TemporaryDirectory() as folder:
        measure(command(_write_joined(genome, Path(folder, "in.fa"))), cwd=folder)
        fastq = Path(folder, output).read_text().splitlines()
    pairs = enumerate(zip(fastq[1::4], fastq[3::4], strict=True))
    return "".join(
        f"@{prefix}|{number}\n{read}\n+\n{qualities}\n" for number, (read, qualities) in pairs
    )
