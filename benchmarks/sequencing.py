"""Samples of the catalog's genomes, sequenced by ART and PBSIM."""

import zlib
from typing import NamedTuple

import numpy as np

from benchmarks import simulators
from benchmarks.cache import cached
from seqbits.sequences.packed import PackedReads

BLOCK = 20_000
"""ART is slow, so its reads are made and cached this many at a time."""


class Run(NamedTuple):
    """[mates, reads, length] of each."""

    letters: np.ndarray
    qualities: np.ndarray

    def batches(self, size=1 << 15):
        """Lists of `PackedReads`, one for each mate."""
        errors = (10 ** (-(np.arange(256) - 33).clip(0) / 10)).astype(np.float32)
        for start in range(0, self.letters.shape[1], size):
            letters, qualities = (part[:, start : start + size] for part in self)
            bounds = np.arange(letters.shape[1] + 1) * letters.shape[2]
            rates = errors[qualities[:, :, ::5]].mean(axis=2)
            yield [
                PackedReads.of(own.ravel(), bounds, own_rates)
                for own, own_rates in zip(letters, rates, strict=True)
            ]

    def write(self, folder):
        """A FASTQ file for each mate."""
        count = self.letters.shape[1]
        numbers = np.arange(count)[:, None] // 10 ** np.arange(7, -1, -1) % 10 + ord("0")

        def column(text):
            return np.tile(np.frombuffer(text, np.uint8), (count, 1))

        for mate, (letters, qualities) in enumerate(zip(*self, strict=True), 1):
            parts = column(b"@"), numbers.astype(np.uint8), column(b"\n"), letters
            np.hstack([*parts, column(b"\n+\n"), qualities, column(b"\n")]).tofile(
                path := folder / f"R{mate}.fq"
            )
            yield path


def illumina(members, *, paired=False, length=150, skip=0):
    """So many reads, or pairs, of each genome. `skip` leaves out some, which others have used."""
    parts = []
    for genome, count in members.items():
        numbers = range(skip // BLOCK, -(-(skip + count) // BLOCK))
        blocks = [_block(genome, paired, length, number) for number in numbers]
        first = skip % BLOCK
        parts.append(np.concatenate(blocks, axis=2)[:, :, first : first + count])
    return Run(*np.concatenate(parts, axis=2))


def _block(genome, paired, length, number):
    def fill(folder):
        seed = zlib.crc32(folder_name.encode()) % 2**30
        # ART drops the reads that fall on a gap.
        texts = simulators.art(genome.path, length, BLOCK * 21 // 20, seed, paired=paired)
        lines = [text.split(b"\n") for text in texts]
        rows = [[b"".join(mate[line::4][:BLOCK]) for mate in lines] for line in (1, 3)]
        block = np.array([[np.frombuffer(mate, np.uint8) for mate in part] for part in rows])
        np.save(folder / "reads.npy", block.reshape(2, len(texts), -1, length))

    folder_name = f"art/{genome.accession}-{length}x{1 + paired}-{number}"
    return np.load(cached(folder_name, fill) / "reads.npy", mmap_mode="r")


def long_reads(genome, count, *, accuracy, length=8000):
    """One batch of PBSIM's reads, with Nanopore's mix of errors."""

    def fill(folder):
        options = {"accuracy": accuracy, "errors": "35:25:40"}
        fastq = simulators.pacbio(genome.path, "r", length=length, reads=count, **options)
        (folder / "reads.txt").write_text("\n".join(fastq.splitlines()[1::4]))

    name = f"pbsim/{genome.accession}-{count}x{length}-{accuracy}"
    reads = (cached(name, fill) / "reads.txt").read_bytes().split()
    bounds = np.cumsum([0, *map(len, reads)])
    return [PackedReads.of(np.frombuffer(b"".join(reads), np.uint8), bounds)]
