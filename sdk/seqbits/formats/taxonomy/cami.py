"""A sample's abundances in the CAMI profiling format, which OPAL and other tools read."""

import math
from collections import defaultdict
from collections.abc import Iterator

from seqbits.results.samples import Abundance, Sample
from seqbits.taxa import MAIN_RANKS, Taxon, at_main_ranks

_RANKS = ("superkingdom", *MAIN_RANKS[1:])
_DIGITS = 6

_Path = tuple[Taxon | None, ...]


def cami_lines(sample: Sample, sample_id: str) -> Iterator[str]:
    """Yield rows by rank and abundance. Percentages are rounded down, to sum to at most 100."""
    shares: dict[_Path, float] = defaultdict(float)
    for row, share in _shares(sample):
        ranked = at_main_ranks(sample.lineage(row.taxon.taxid))
        for depth, taxon in enumerate(ranked, 1):
            if taxon:
                shares[tuple(ranked[:depth])] += share
    yield f"@SampleID:{' '.join(sample_id.split())}\n@Version:0.9.1\n@Ranks:{'|'.join(_RANKS)}\n"
    yield "@@TAXID\tRANK\tTAXPATH\tTAXPATHSN\tPERCENTAGE\n"
    for path in sorted(shares, key=lambda path: (len(path), -shares[path])):
        taxids = [str(taxon.taxid) if taxon else "" for taxon in path]
        names = [taxon.name.replace("|", "/") if taxon else "" for taxon in path]
        percent = math.floor(round(100 * shares[path] * 10**_DIGITS, 3)) / 10**_DIGITS
        cells = taxids[-1], _RANKS[len(path) - 1], "|".join(taxids), "|".join(names)
        yield "\t".join(cells) + f"\t{percent:.{_DIGITS}f}\n"


def _shares(sample: Sample) -> Iterator[tuple[Abundance, float]]:
    """Cells and viruses divide the profile by their bases, and each kind its part by genome copies.

    CAMI counts copies, but by copies alone a phage in 1% of the reads would outnumber its host.
    """
    if sample.panel.model == "composition":
        yield from ((row, row.abundance) for row in sample.abundances if row.abundance)
        return
    present = [row for row in sample.genomes if row.verdict == "present" and not row.ignored]
    kinds = [[row for row in present if row.kind == kind] for kind in ("cell", "virus")]
    bases = [sum(row.genome_bases for row in rows) for rows in kinds]
    for rows, own in zip(kinds, bases, strict=True):
        copies = sum(row.depth or 0 for row in rows)
        yield from ((row, own / sum(bases) * (row.depth or 0) / copies) for row in rows)
