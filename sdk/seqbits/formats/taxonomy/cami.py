"""A sample's abundances in the CAMI profiling format, which OPAL and other tools read."""

import math
from collections import defaultdict
from collections.abc import Iterator

from seqbits.results.samples import Sample
from seqbits.taxa import MAIN_RANKS, Taxon, at_main_ranks

_RANKS = ("superkingdom", *MAIN_RANKS[1:])
_DIGITS = 6

_Path = tuple[Taxon | None, ...]


def cami_lines(sample: Sample, sample_id: str) -> Iterator[str]:
    """Yield rows by rank and abundance. Percentages are rounded down, to sum to at most 100."""
    shares: dict[_Path, float] = defaultdict(float)
    for row in sample.abundances:
        ranked = at_main_ranks(sample.lineage(row.taxon.taxid)) if row.abundance else []
        for depth, taxon in enumerate(ranked, 1):
            if taxon:
                shares[tuple(ranked[:depth])] += row.abundance
    yield f"@SampleID:{' '.join(sample_id.split())}\n@Version:0.9.1\n@Ranks:{'|'.join(_RANKS)}\n"
    yield "@@TAXID\tRANK\tTAXPATH\tTAXPATHSN\tPERCENTAGE\n"
    for path in sorted(shares, key=lambda path: (len(path), -shares[path])):
        taxids = [str(taxon.taxid) if taxon else "" for taxon in path]
        names = [taxon.name.replace("|", "/") if taxon else "" for taxon in path]
        percent = math.floor(round(100 * shares[path] * 10**_DIGITS, 3)) / 10**_DIGITS
        cells = taxids[-1], _RANKS[len(path) - 1], "|".join(taxids), "|".join(names)
        yield "\t".join(cells) + f"\t{percent:.{_DIGITS}f}\n"
