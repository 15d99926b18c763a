"""What a sample holds: the species that are present, and the others that matter enough to flag."""

from collections import defaultdict

from seqbits.results.samples import Abundance, Sample

_MIN_READS = 10
_MIN_AMPLICON_SHARE = 0.01
# A strain's plasmids and islands can pass for a little of another species, or of its relative.
_MIN_SHARE = {"undetermined": 0.005, "relative": 0.1}


def held_rows(sample: Sample) -> list[Abundance]:
    """The most reads first."""
    rows = sorted(sample.abundances, key=lambda row: -row.reads)
    if sample.panel.model == "composition":
        return [row for row in rows if are_enough_amplicons(row.reads, sample)]
    depth_of_kind: dict[str, float] = defaultdict(float)
    for row in rows:
        depth_of_kind[row.kind] += (row.depth or 0) * (not row.ignored)
    has_present = any(row.verdict == "present" and not row.ignored for row in rows)

    def is_held(row: Abundance) -> bool:
        # Of two nearly identical species it may be open which is there, but not that one is.
        if row.verdict == "present" or (row.doubt == "sister_species" and row.depth):
            return True
        if extent(row, sample) < (least := _MIN_SHARE[row.verdict]):
            return False
        if row.depth:
            return row.depth >= least * depth_of_kind[row.kind]
        # It has no genome of its own, so beside a present species its reads are that one's.
        return row.reads >= _MIN_READS and not has_present

    return list(filter(is_held, rows))


def extent(row: Abundance, sample: Sample) -> float:
    """Its share of the sample, with the reads that stopped at its genus and fit it best."""
    return max(sample.share(row), (row.reads + row.genus_reads) / max(sample.reads, 1))


def are_enough_amplicons(reads: int, sample: Sample) -> bool:
    return reads >= max(_MIN_READS, _MIN_AMPLICON_SHARE * sample.reads)
