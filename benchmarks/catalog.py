"""The catalog of real genomes that SEQBITS_CATALOG names, and reads simulated from them."""

import csv
import os
import sys
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from seqbits.formats.sequences.reading import read_chunks
from seqbits.panels import NewReference
from seqbits.sequences.chunks import Chunk
from seqbits_common.jit.encoding import UNKNOWN, encode

STRAIN_ANI, STRANGER_ANI = 0.96, 0.945
SHORT_ERRORS = 0.002
LETTERS = np.frombuffer(b"ACGTN", np.uint8)


@dataclass(frozen=True)
class Genome:
    accession: str
    species: str
    length: int
    role: str
    nearest: str
    """A query's closest species in the panel, and skani's identity to it."""
    ani: float

    @property
    def path(self):
        return Path(os.environ["SEQBITS_CATALOG"], "genomes", f"{self.accession}.fna")

    @property
    def genus(self):
        return (self.nearest or self.species).split()[0]

    @property
    def reference(self):
        lineage = f"d__Bacteria;g__{self.species.split()[0]};s__{self.species}"
        return NewReference(self.accession, self.path, lineage)


def available():
    if not (found := "SEQBITS_CATALOG" in os.environ):
        print("SEQBITS_CATALOG is not set; leaving its rows out", file=sys.stderr)
    return found


@cache
def genomes(*roles):
    with Path(os.environ["SEQBITS_CATALOG"], "catalog.tsv").open() as table:
        return [
            Genome(
                *(row["accession"], row["species"], int(row["length"]), row["role"]),
                *(row["nearest"], float(row["ani"] or 0)),
            )
            for row in csv.DictReader(table, delimiter="\t")
            if row["role"] in roles
        ]


def strains():
    return [genome for genome in genomes("query") if genome.ani >= STRAIN_ANI]


def strangers():
    return [genome for genome in genomes("query") if genome.ani <= STRANGER_ANI]


@lru_cache(128)
def codes_of(path):
    """The contigs end to end, without their unknown bases."""
    codes = encode(b"".join(chunk.bases for chunk in read_chunks(path)))
    return codes[codes < UNKNOWN]


def contigs(genome):
    return Chunk.join(read_chunks(genome.path)).sequences()


def as_letters(codes):
    return codes.tobytes().translate(LETTERS.tobytes().ljust(256))


def short_reads(genome, count, random, *, paired=False, length=150):
    """[mates, count, length] codes, from either strand, with substitutions."""
    codes = codes_of(genome.path)
    spans = np.maximum(random.normal(350, 50, count).astype(int), length) if paired else length
    starts = random.integers(0, codes.size - spans, count)
    windows = np.lib.stride_tricks.sliding_window_view(codes, length)
    ends = np.stack([windows[starts], 3 - windows[starts + spans - length][:, ::-1]])
    flipped = random.random(count) < 0.5
    ends[:, flipped] = ends[::-1, flipped]
    reads = ends[: 1 + paired].ravel()
    errors = random.integers(0, reads.size, random.poisson(SHORT_ERRORS * reads.size))
    reads[errors] = reads[errors] + random.integers(1, 4, errors.size, np.uint8) & 3
    return reads.reshape(-1, count, length)


def long_reads(genome, count, random, *, accuracy, length):
    """Reads whose errors are 35% substitutions, 25% insertions and 40% deletions, as Nanopore's.

    Their lengths vary, and their error rates by a fifth.
    """
    codes = codes_of(genome.path)
    for size in np.minimum(random.gamma(4, length / 4, count).astype(int) + 200, codes.size - 1):
        read = codes[(start := random.integers(codes.size - size)) : start + size]
        rate = (1 - accuracy) * max(random.normal(1, 0.2), 0.3)
        places = random.integers(0, size, random.poisson(rate * size))
        changed, inserted, deleted = np.split(places, [int(f * places.size) for f in (0.35, 0.6)])
        copies = np.ones(size, int)
        copies[inserted], copies[deleted] = 2, 0
        read = read.copy()
        read[changed] = read[changed] + random.integers(1, 4, changed.size, np.uint8) & 3
        read = np.repeat(read, copies)
        added = np.cumsum(copies)[copies == 2] - 1
        read[added] = random.integers(0, 4, added.size)
        yield 3 - read[::-1] if random.random() < 0.5 else read


def community(random, reads, strains, strangers, members=(30, 20)):
    """Each member's reads: log-normal depths with σ = 1.8, and at least 20 reads each.

    No two strains are of the same species of the panel.
    """
    by_species = {g.nearest: g for g in (strains[i] for i in random.permutation(len(strains)))}
    chosen = [
        pool[place]
        for pool, count in zip((list(by_species.values()), strangers), members, strict=True)
        for place in random.permutation(len(pool))[:count]
    ]
    bases = random.lognormal(0, 1.8, len(chosen)) * [genome.length for genome in chosen]
    counts = np.maximum(reads * bases / bases.sum(), 20).astype(int)
    return dict(zip(chosen, counts.tolist(), strict=True))


def sequenced(members, random, *, paired=False):
    """The reads of several genomes, in random order."""
    reads = [short_reads(genome, count, random, paired=paired) for genome, count in members.items()]
    return random.permutation(np.concatenate(reads, axis=1), axis=1)


def write_fastq(path, reads, mate=1):
    """Rows of codes, with an Illumina machine's headers and its three levels of quality."""
    random, (count, length) = np.random.default_rng(mate), reads.shape
    levels = random.choice(np.frombuffer(b"F:,", np.uint8), (1000, length), p=[0.95, 0.04, 0.01])
    numbers = np.arange(count)[:, None] // 10 ** np.arange(6, -1, -1) % 10 + ord("0")
    columns = [
        b"@A00123:45:HXXXXDSXX:1:1101:",
        numbers.astype(np.uint8),
        b" %d:N:0:ACGTACGT\n" % mate,
        np.frombuffer(as_letters(reads), np.uint8).reshape(count, length),
        b"\n+\n",
        levels[np.arange(count) % len(levels)],
        b"\n",
    ]
    rows = [
        np.tile(np.frombuffer(c, np.uint8), (count, 1)) if isinstance(c, bytes) else c
        for c in columns
    ]
    np.concatenate(rows, axis=1).tofile(path)
    return path
