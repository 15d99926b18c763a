"""Inputs made of real DNA for the motif benchmarks, and the MEME Suite's answers to them."""

import csv
import io
import re
import subprocess
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.measuring import DATA
from seqbits.formats.motifs import format_motifs, parse_motifs, read_motifs
from seqbits.formats.sequences.reading import read_chunks
from seqbits.sequences.chunks import Chunk
from tests.motif.discovery.simulation import read

FOLDER = DATA / "motif"
HUMAN = FOLDER / "human_6Mb.fa.gz"
JASPAR = FOLDER / "jaspar2024_vertebrates.jaspar"
WINDOW = 100
# The names in JASPAR of each factor's family, model-labelled.
FAMILIES = {
    "CEBPA": "CEBP",
    "CTCF": "CTCF",
    "FOXA1": "FOX",
    "GABPA": "GABPA|ETS|ETV|ELK|ELF|ERG|FLI1|FEV",
    "KLF1": r"KLF|SP\d",
    "MYC": "MYC|MAX",
    "OCT4": "POU",
    "REST": "REST",
    "SOX2": "SOX|POU5F1::SOX2",
    "SP1": r"KLF|SP\d",
    "SRF": "SRF",
    "USF1": "USF|TFE|MITF",
}


@cache
def human():
    records = Chunk.join(read_chunks(HUMAN))
    return dict(zip(records.names, (bases.decode() for bases in records.sequences()), strict=True))


def human_regions(rng, count):
    """Random windows that do not overlap, as (chromosome, start, end)."""
    tiles = [
        (name, start, start + WINDOW)
        for name, bases in human().items()
        for start in range(0, len(bases) - WINDOW, WINDOW)
    ]
    return [tiles[number] for number in rng.choice(len(tiles), count, replace=False)]


def bases_of(regions):
    return [human()[name][start:end] for name, start, end in regions]


def bed(regions):
    return "".join(f"{name}\t{start}\t{end}\n" for name, start, end in regions)


@cache
def known_motifs():
    """The JASPAR matrices of each factor that has a set of peaks."""
    library = read_motifs(JASPAR)
    lines = [line.split() for line in (FOLDER / "peaks/truth.tsv").read_text().splitlines()[1:]]
    return {name: [m for m in library if m.id in ids.split(",")] for name, ids in lines}


@cache
def family_of(factor):
    return [m for m in read_motifs(JASPAR) if re.match(FAMILIES[factor], m.name, re.IGNORECASE)]


def diluted(factor, share, half=0, total=5000, controls=5000):
    """Some of a factor's peaks among genomic windows, and other windows as a control.

    The constants of discovery were chosen on half 1 of each factor's peaks.
    """
    rng = np.random.default_rng([half, round(100 * share), *factor.encode()])
    peaks = read(FOLDER / "peaks" / f"{factor}.fa.gz")[half::2]
    chosen = [peaks[n][:WINDOW].upper() for n in rng.permutation(len(peaks))[: int(share * total)]]
    regions = human_regions(rng, 2 * total - len(chosen))
    mixed = chosen + bases_of(regions[total:])
    mixed, used = [mixed[number] for number in rng.permutation(total)], set(regions)
    more = [region for region in human_regions(rng, 2 * total + controls) if region not in used]
    return mixed, bases_of([*regions[:total], *more][:controls])


def saved(folder, name, text):
    path = Path(folder, name)
    path.write_text(text)
    return path


def as_meme(folder, name, motifs):
    return saved(folder, name, format_motifs(motifs, "meme"))


def output_of(*command):
    return subprocess.run(map(str, command), capture_output=True, check=True, text=True).stdout


def rows_of(table):
    """The rows of one of the MEME Suite's TSV files, without its closing comments."""
    lines = (line for line in io.StringIO(table) if line.strip() and not line.startswith("#"))
    return list(csv.DictReader(lines, delimiter="\t"))


def first_by_streme(streme, sequences, control=None):
    """STREME's first motif, if its p-value is below 0.01."""
    options = ["--n", control] if control else []
    text = output_of(streme, "--p", sequences, *options, "--dna", "--nmotifs", 1, "--text")
    pvalue = float(re.search(r" E= (\S+)", text)[1])
    return parse_motifs(text, "streme.txt")[:1] if pvalue < 0.01 else []
