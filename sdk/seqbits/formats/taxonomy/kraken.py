"""Kraken's report and per-read output, which MultiQC, taxpasta, Pavian and others read."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from seqbits.errors import InvalidInput
from seqbits.formats.tables.bulk_text import beside, integers, join
from seqbits.io.inputs import LARGE_TEXT, InputFile
from seqbits.results.samples import UNCLASSIFIED, CladeCount, ReadCalls, Sample
from seqbits.taxa import MAIN_RANKS, NO_RANK, ROOT_TAXID, Taxon

REPORT_FILE = "kraken.report"

_RANK_CODES = {rank: rank[0].upper() for rank in (*MAIN_RANKS, "kingdom")}


def report_lines(sample: Sample) -> Iterator[str]:
    """Depth first, larger clades first. Minor ranks get codes such as G1, one level below G."""

    def line(count: CladeCount, code: str, taxid: int, depth: int) -> str:
        percent = 100 * count.clade_reads / max(sample.reads, 1)
        name = "  " * depth + sample.taxa[taxid].name
        return f"{percent:6.2f}\t{count.clade_reads}\t{count.reads}\t{code}\t{taxid}\t{name}\n"

    children = defaultdict(list)
    for taxid in sorted(sample.counts, key=lambda taxid: -sample.counts[taxid].clade_reads):
        children[sample.taxa[taxid].parent_taxid].append(taxid)

    def clade(taxid: int, code: str, distance: int, depth: int) -> Iterator[str]:
        if (rank := sample.taxa[taxid].rank) in _RANK_CODES:
            code, distance = _RANK_CODES[rank], 0
        count = sample.counts.get(taxid, CladeCount(0, 0))
        yield line(count, f"{code}{distance or ''}", taxid, depth)
        for child in children[taxid]:
            yield from clade(child, code, distance + 1, depth + 1)

    if sample.unclassified or not sample.reads:
        yield line(CladeCount(sample.unclassified, sample.unclassified), "U", 0, 0)
    yield from clade(ROOT_TAXID, "R", 0, 0)


def read_report(file: InputFile) -> tuple[dict[int, Taxon], dict[int, int]]:
    """The taxa of a report that `report_lines` wrote, parents first, and their own reads."""
    taxa, counts, lineage = {UNCLASSIFIED.taxid: UNCLASSIFIED}, {}, [0]
    ranks = {code: rank for rank, code in _RANK_CODES.items()}
    for line in file.lines(LARGE_TEXT):
        try:
            _, _, own, code, number, indented = line.rstrip("\n").split("\t")
            taxid, reads, name = int(number), int(own), indented.lstrip(" ")
        except ValueError:
            raise InvalidInput(f"{file.name}: not a Kraken report") from None
        if taxid:
            del lineage[1 + (len(indented) - len(name)) // 2 :]
            taxa[taxid] = Taxon(taxid, lineage[-1], ranks.get(code, NO_RANK), name)
            lineage.append(taxid)
            counts[taxid] = reads
    return taxa, {taxid: reads for taxid, reads in counts.items() if reads}


def output_lines(calls: ReadCalls) -> Iterator[str]:
    """Kraken's last field lists k-mers in read order; ours gives total hits, then total misses."""
    if not calls.taxids.size:
        return
    names, called = calls.packed_names.spans, calls.taxids != 0
    width = int(names.lengths.max())
    padded = np.zeros(len(names) * width, np.uint8)
    names.copy_to(padded, np.arange(len(names)) * width)
    taxids, lengths = integers(calls.taxids), integers(calls.lengths[:, 0])
    if calls.lengths.shape[1] > 1:
        lengths = beside(lengths, b"|", integers(calls.lengths[:, 1]))
    hits = np.where(called, beside(taxids, b":", integers(calls.hits), b" "), b"")
    start = np.where(called, b"C\t", b"U\t"), padded.view(f"S{width}"), b"\t", taxids, b"\t"
    misses = integers(calls.kmers - calls.hits)
    yield join(*start, lengths, b"\t", hits, b"0:", misses, b"\n").decode()
